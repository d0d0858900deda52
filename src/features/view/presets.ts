// The preset that a view starts from, and the setup that it asks for.
import { AwbsError } from "../../base/errors.js";
import { listSome, printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { repositoryPath } from "../../context/user-paths.js";
import type { Policy, Preset, ViewCreateOptions } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { toContractPath } from "../../scope/scope.js";

export interface Setup {
  /** Shell text. */
  command: string;
  /** The files and directories that decide its result. With none, the usual ones do. */
  keyPaths: string[];
  /** Whether the caller gave the command, and not the ledger. */
  isOwn: boolean;
}

export function presetOf(
  { presets, defaultPreset }: Policy,
  { preset, noPreset }: Pick<ViewCreateOptions, "preset" | "noPreset">,
): Preset {
  if (preset !== undefined && noPreset)
    throw new AwbsError("E_USAGE", "--preset and --no-preset are both given.", "Leave out one of the two.");
  const name = noPreset ? undefined : (preset ?? defaultPreset);
  if (name === undefined) return {};
  if (Object.hasOwn(presets, name)) return presets[name]!;
  const known = Object.keys(presets);
  throw new AwbsError(
    "E_NOT_FOUND",
    `The policy has no preset "${printable(name)}".`,
    known.length > 0 ? `It has ${listSome(known, 20)}.` : hints.addPreset(),
  );
}

/** An empty `--setup` turns the preset's off. */
export function setupOf(
  context: Context,
  preset: Preset,
  { setup, setupKey = [] }: Pick<ViewCreateOptions, "setup" | "setupKey">,
): Setup | undefined {
  const command = (setup ?? preset.setup ?? "").trim();
  if (!command && setupKey.length > 0)
    throw new AwbsError(
      "E_USAGE",
      "--setup-key says what decides a setup, so it needs --setup.",
      "Give both, or neither.",
    );
  if (!command) return undefined;
  const typed = setupKey.map((path) => toContractPath(repositoryPath(context, path)));
  const keyPaths = [...new Set([...((setup === undefined && preset.setupKey) || []), ...typed])].sort();
  return { command, keyPaths, isOwn: setup !== undefined };
}
