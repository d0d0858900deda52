// Installs and builds, unless that is up to date, so that `npm start` and `npm test` work on a fresh clone.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";

const readJson = (path) => (fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, "utf8")) : {});
const changedAt = (path) => fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (directory) =>
  fs.readdirSync(directory, { recursive: true }).map((name) => join(directory, name));
const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

// For a global install from a Git URL, npm links its temporary clone into place and then deletes it.
const {
  _PACOTE_NO_PREPARE_: fromGit,
  npm_config_global: global,
  npm_config_install_links: copies,
} = process.env;
if (fromGit && global === "true" && copies !== "true") {
  console.error("npm cannot install a Git URL globally as a link. Add --install-links to the command.");
  process.exit(1);
}

const { dependencies, devDependencies } = readJson("package.json");
const locked = readJson("package-lock.json").packages;
const isInstalled = (name) =>
  readJson(`node_modules/${name}/package.json`).version === locked[`node_modules/${name}`].version;

if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  // Under `npm install --global git+…`, npm passes its global settings on to this one.
  const here = ["--global=false", "--location=project", `--prefix=${process.cwd()}`];
  run("npm", "ci", ...here, "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
}
const inputs = ["package-lock.json", ...["src", "schemas", "scripts", "bin"].flatMap(filesIn)];
if (inputs.some((path) => changedAt(path) > changedAt("dist/.built")))
  run(process.execPath, "scripts/build.js");
