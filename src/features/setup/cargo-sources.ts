// Cargo files its downloads under the address of their registry. A command that did not know the user's mirrors and
// registries would not find them, so the layer keeps those addresses, and none of the other settings.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lstat } from "../../system/files.js";
import { CARGO_SETTINGS, downloadsOf } from "../job/downloads.js";
import { LOGIN_IN_URL, type RegistrySettings } from "./registries.js";

const ADDRESS_KEYS = {
  source: ["replace-with", "registry", "git", "branch", "tag", "rev", "directory", "local-registry"],
  registries: ["index"],
};
const INDEX_VARIABLE = /^CARGO_REGISTRIES_(\w+)_INDEX$/;

type Tables = Record<string, Record<string, unknown> | undefined>;

export async function keepCargoSources({ files, variables }: RegistrySettings, layer: string): Promise<void> {
  const file = join(downloadsOf(layer), CARGO_SETTINGS);
  if (!lstat(dirname(file))) return;
  const { parse, stringify, TomlError } = await import("smol-toml");
  let settings: Record<string, Tables | undefined> = {};
  try {
    settings = parse(files.get(CARGO_SETTINGS) ?? "") as typeof settings;
  } catch (error) {
    // Cargo cannot have used them either.
    if (!(error instanceof TomlError)) throw error;
  }
  for (const [variable, index] of Object.entries(variables)) {
    const name = INDEX_VARIABLE.exec(variable)?.[1]!.toLowerCase();
    if (!name) continue;
    // The variable does not tell which of the two a project writes.
    settings.registries = {
      ...settings.registries,
      [name]: { index },
      [name.replaceAll("_", "-")]: { index },
    };
  }
  const addresses = Object.entries(ADDRESS_KEYS).flatMap(([section, keys]) =>
    Object.entries(settings[section] ?? {}).flatMap(([name, table]) => {
      const kept = keys.flatMap((key) =>
        typeof table?.[key] === "string" ? [[key, withoutLogin(table[key])]] : [],
      );
      return kept.length > 0 ? stringify({ [section]: { [name]: Object.fromEntries(kept) } }) : [];
    }),
  );
  if (addresses.length > 0) writeFileSync(file, addresses.join("\n"));
}

/** The user name of SSH is no secret, and is part of the address by which Cargo files a download. */
const withoutLogin = (address: string): string =>
  /^ssh:\/\/[^:@/]+@/.test(address) ? address : address.replace(LOGIN_IN_URL, "");
