// The real 0.1.0, and an installation that can be upgraded in place as npm does it.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { isReleaseBuilt, PROJECT, RELEASE } from "../support/programs.js";
import { test } from "../support/suite.js";

export const upgradeTest = (name, body) =>
  test.needs("0.1.0, which `npm run test:upgrade` builds from the history", isReleaseBuilt(), name, body);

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
