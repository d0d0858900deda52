import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

export const pathEntries = (path = ""): string[] => path.split(delimiter).filter(Boolean);

/** Where `name` is on the PATH of `env`. Relative entries are passed over. */
export const findProgram = (env: NodeJS.ProcessEnv, name: string): string | undefined =>
  pathEntries(env.PATH)
    .map((directory) => join(directory, name))
    .find((path) => isAbsolute(path) && existsSync(path));
