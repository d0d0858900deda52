// Lets `npm start` and `npm test` work on a fresh clone: installs and builds, unless that is up to date.
import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (directory) =>
  readdirSync(directory, { recursive: true }).map((name) => join(directory, name));
const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

if (changedAt("package-lock.json") > changedAt("node_modules/.package-lock.json")) {
  run("npm", "ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
}
const inputs = ["package-lock.json", ...["src", "schemas", "scripts", "bin"].flatMap(filesIn)];
if (inputs.some((path) => changedAt(path) > changedAt("dist/.built")))
  run(process.execPath, "scripts/build.js");
