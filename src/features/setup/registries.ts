// The user's settings for package registries, which a setup gets and an agent does not.
import { statSync } from "node:fs";
import { join } from "node:path";
import { existing } from "../../sandbox/existing.js";
import { readBoundedFile } from "../../system/text-input.js";

/** Each file by its place in the home directory, with the variable that may name it instead. */
const FILES: Record<string, string | undefined> = {
  ".npmrc": "NPM_CONFIG_USERCONFIG",
  ".config/pnpm/rc": undefined,
  ".yarnrc": undefined,
  ".yarnrc.yml": undefined,
  ".config/pip/pip.conf": "PIP_CONFIG_FILE",
  ".pip/pip.conf": undefined,
  ".config/uv/uv.toml": "UV_CONFIG_FILE",
  ".cargo/config.toml": undefined,
  ".cargo/credentials.toml": undefined,
  ".config/go/env": undefined,
};
const VARIABLES =
  /^(npm_config_(.*registry|.*_auth.*|.*_password)|(NPM|NODE_AUTH)_TOKEN|YARN_NPM_\w+|COREPACK_NPM_\w+|PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST)|UV_(DEFAULT_|EXTRA_)?INDEX\w*|CARGO_REGISTR(Y|IES)_\w+|GO(PROXY|PRIVATE|SUMDB|NOSUMDB))$/i;

const SECRET_NAME = /(auth|authident|token|password|secret|secret-key)["']?$/i;
/** `name = value`, `name: value` or `name "value"`, as the formats above write them. */
const SETTING = /^\s*(\S+?)(?:\s*=\s*|:\s+|\s+)(.+?)\s*$/;
export const LOGIN_IN_URL = /(?<=:\/\/)[^\s/]+@/g;
/** A shorter text turns up in files by chance. */
const SHORTEST_SECRET = 8;
const MOST_FILE_BYTES = 16 * 1024 * 1024;

export interface RegistrySettings {
  /** By path in the home directory. */
  files: Map<string, string>;
  variables: Record<string, string>;
  /** The tokens and passwords among them. */
  secrets: string[];
}

export function registrySettings(
  host: NodeJS.ProcessEnv,
  home: string,
  { withTokens }: { withTokens: boolean },
): RegistrySettings {
  const secrets: string[] = [];
  /** The text that the setup gets for one setting. */
  const passed = (name: string, value: string, text: string): string => {
    const logins = Array.from(text.matchAll(LOGIN_IN_URL), ([login]) =>
      login.slice(0, -1).split(":").at(-1)!,
    );
    const isSecret = SECRET_NAME.test(name);
    if (!withTokens) return isSecret ? "" : text.replace(LOGIN_IN_URL, "");
    secrets.push(...logins, ...(isSecret ? [value.replace(/^["']?(Bearer )?|["']$/g, "")] : []));
    return text;
  };
  const variables: Record<string, string> = {};
  const passVariable = (name: string, isSecret = false): void => {
    const value = host[name] && passed(isSecret ? "token" : name, host[name], host[name]);
    if (value) variables[name] = value;
  };
  for (const name of Object.keys(host)) if (VARIABLES.test(name)) passVariable(name);

  const files = new Map<string, string>();
  for (const [path, variable] of Object.entries(FILES)) {
    const named = variable && (host[variable] ?? host[variable.toLowerCase()]);
    const [file] = existing(named || join(home, path)).filter((found) => statSync(found).isFile());
    if (!file) continue;
    const lines = readBoundedFile(file, MOST_FILE_BYTES)
      .toString()
      .split("\n")
      .map((line) => {
        const [, name = "", value = ""] = SETTING.exec(line) ?? [];
        // npm and Yarn can take a token from a variable.
        const borrowed = /^["']?\$\{(\w+)\}["']?$/.exec(value)?.[1];
        if (borrowed) passVariable(borrowed, SECRET_NAME.test(name));
        return passed(name, borrowed ? "" : value, line);
      });
    files.set(path, lines.join("\n"));
  }
  return {
    files,
    variables,
    secrets: [...new Set(secrets)].filter(({ length }) => length >= SHORTEST_SECRET),
  };
}

/** The values of those variables whose names say that they are secret. */
export const secretsAmong = (variables: NodeJS.ProcessEnv): string[] =>
  Object.entries(variables).flatMap(([name, value = ""]) =>
    (SECRET_NAME.test(name) || /_KEY$/i.test(name)) && value.length >= SHORTEST_SECRET ? value : [],
  );
