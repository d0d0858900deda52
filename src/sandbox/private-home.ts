import { readFileSync, writeFileSync } from "node:fs";
import { nameOf, parentOf } from "../base/paths.js";
import { join } from "node:path";
import { inDirectory } from "../system/confined.js";
import { makeDirectory, remove } from "../system/files.js";
import type { Reach } from "./reach.js";

/** Makes the command's home directory, with the files that it gets a copy of. An earlier round may have left links there. */
export function fillHome(directory: string, { home, copies }: Reach): void {
  makeDirectory(directory, 0o700);
  for (const path of copies) {
    inDirectory(directory, parentOf(path), { create: true }, (at) => {
      remove(at(nameOf(path)));
      writeFileSync(at(nameOf(path)), readFileSync(join(home, path)), { flag: "wx", mode: 0o600 });
    });
  }
}
