import assert from "node:assert/strict";
import { CURRENT_GIT } from "./programs.js";
import { test } from "./suite.js";

/** Runs Git, which a hook must stop with a message that matches `pattern`. Returns the message. */
export function rejected(place, args, pattern, options) {
  const { status, stderr } = place.run("git", args, options);
  assert.notEqual(status, 0, `git ${args.join(" ")} went through`);
  assert.match(stderr, pattern);
  return stderr;
}

/** Runs the command in backticks, in a message, that starts with `start`. */
export function follow(place, message, start) {
  const command = message.split("`").find((part, index) => index % 2 === 1 && part.startsWith(start));
  assert.ok(command, `no \`${start}\` in: ${message}`);
  const { status, stderr } = place.run("sh", ["-c", command]);
  assert.equal(status, 0, `${command}: ${stderr}`);
}

export const findingCodes = async (repo) => (await repo.db.audit()).findings.map(({ code }) => code);

/** Registers a test for the Git on PATH, and again for a current Git with reftable. `body` gets the options of a repository. */
export function testOnBothBackends(name, body) {
  test(name, (world) => body(world, {}));
  test.needs("a current Git", CURRENT_GIT, `${name}, with reftable`, (world) => {
    world.usePrograms(CURRENT_GIT);
    return body(world, { init: ["--ref-format=reftable"] });
  });
}
