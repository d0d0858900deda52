import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./programs.js";
import { test } from "./suite.js";

const works = (program, args) => spawnSync(program, args.split(" ")).status === 0;
export const HAS_SANDBOX =
  works("bwrap", "--unshare-user --ro-bind / / true") && works("unshare", "-Urm true");

/** A test that needs bubblewrap and user namespaces. */
export const sandboxTest = (name, body) => test.needs("bubblewrap", HAS_SANDBOX, name, body);

/** Runs shell text through the library. The result also has the `output`. */
export async function runScript(repo, script, options = {}) {
  const result = await repo.db.run({ command: ["sh", "-ec", script], ...options });
  return { ...result, output: result.log && readFileSync(result.log, "utf8") };
}

/** Like `runScript`, for a script that must succeed. */
export async function runWell(repo, script, options) {
  const result = await runScript(repo, script, options);
  assert.equal(result.run.exitStatus, 0, result.output);
  assert.deepEqual(result.warnings, []);
  return result;
}

/** Resolves once a started program has printed `text`. */
export function printed(child, text) {
  let seen = "";
  return Promise.race([
    new Promise((resolve) => child.stdout.on("data", (chunk) => (seen += chunk).includes(text) && resolve())),
    once(child, "close").then(async () => assert.ok(seen.includes(text), JSON.stringify(await child.ended))),
  ]);
}

const NOBODY = 65534;

/** Hands the world to an ordinary user, with a copy of the program: the checkout may be closed to that user. */
export function asOrdinaryUser(world) {
  // Root of a user namespace, as in a network test that an ordinary user starts, has no other user to become.
  if (process.getuid() !== 0 || /\s1$/.test(readFileSync("/proc/self/uid_map", "utf8").trim())) return {};
  const copy = world.freshPath("package");
  for (const part of ["bin", "dist/bundle", "hooks", "templates", "package.json"])
    cpSync(join(PROJECT, part), join(copy, part), { recursive: true });
  copyFileSync(process.execPath, join(copy, "bin/node"));
  world.usePrograms(join(copy, "bin"));
  world.place().run("chown", ["-R", `${NOBODY}:${NOBODY}`, world.root]);
  return { uid: NOBODY, gid: NOBODY };
}
