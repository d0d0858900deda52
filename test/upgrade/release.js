// The real 0.1.0, built from this project's history, and an installation that can be upgraded in place as npm does it.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/programs.js";
import { test } from "../support/suite.js";

const COMMIT = "ef1646b";

export const RELEASE = join(PROJECT, ".ci/tools/git-awbs-0.1.0");

/** Builds the release unless that has been done. Returns false in a clone that lacks its commit. */
function buildRelease() {
  if (fs.existsSync(join(RELEASE, "dist/.built"))) return true;
  const archive = spawnSync("git", ["archive", COMMIT], { cwd: PROJECT, maxBuffer: 2 ** 28 });
  if (archive.status !== 0) return false;
  fs.mkdirSync(RELEASE, { recursive: true });
  execFileSync("tar", ["-x"], { cwd: RELEASE, input: archive.stdout });
  execFileSync(process.execPath, ["scripts/ensure-built.js"], { cwd: RELEASE, stdio: "inherit" });
  return true;
}

const built = buildRelease();

export const upgradeTest = (name, body) => test.needs("the project's history", built, name, body);

/** The JSON output of a command of 0.1.0, which today's schemas do not describe. */
export function old(place, ...args) {
  const { status, stdout, stderr } = place.awbs(...args, "--json");
  assert.equal(status, 0, stdout + stderr);
  return JSON.parse(stdout);
}

/** Puts 0.1.0 first on the world's PATH. Returns the function that replaces it by this version. */
export function installRelease(world) {
  const installed = world.freshPath("git-awbs");
  const install = (source) => {
    fs.rmSync(installed, { recursive: true, force: true });
    for (const part of ["bin", "dist", "hooks", "templates", "package.json"])
      fs.cpSync(join(source, part), join(installed, part), { recursive: true });
    fs.symlinkSync(join(source, "node_modules"), join(installed, "node_modules"));
  };
  install(RELEASE);
  world.usePrograms(join(installed, "bin"));
  return () => install(PROJECT);
}
