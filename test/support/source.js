import * as fs from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./programs.js";

/** Each written file of src/, with its path from there. */
export const sourceFiles = () =>
  fs
    .readdirSync(join(PROJECT, "src"), { recursive: true })
    .filter((path) => /\.tsx?$/.test(path) && !path.startsWith("format/generated/"))
    .map((path) => ({ path, text: fs.readFileSync(join(PROJECT, "src", path), "utf8") }));
