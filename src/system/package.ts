import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A file that ships with git-awbs. This module and the bundled command both lie two levels below the top. */
export const packagePath = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const packageVersion = (): string =>
  (JSON.parse(readFileSync(packagePath("package.json"), "utf8")) as { version: string }).version;
