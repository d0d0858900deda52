import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "./suite.js";

const works = (program, args) => spawnSync(program, args.split(" ")).status === 0;
const HAS_SANDBOX = works("bwrap", "--unshare-user --ro-bind / / true") && works("unshare", "-Urm true");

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
