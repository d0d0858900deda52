import assert from "node:assert/strict";
import { COMMANDS } from "../../../dist/cli/commands/index.js";
import { test } from "../../support/suite.js";

const TESTED = '{ "scripts": { "test": "node test.js" } }';
const UNTESTED = '{ "scripts": { "test": "echo \\"Error: no test specified\\" && exit 1" } }';

for (const [kind, files, setup, check] of [
  ["pnpm", { "pnpm-lock.yaml": "", "package.json": TESTED }, "pnpm install --frozen-lockfile", "pnpm test"],
  ["npm without tests", { "package-lock.json": "{}", "package.json": UNTESTED }, "npm ci", undefined],
  ["Cargo", { "Cargo.toml": "", "Cargo.lock": "" }, "cargo fetch --locked", "cargo test --offline"],
  ["make", { Makefile: "all:\r\ntest: all\r\n" }, undefined, "make test"],
  ["prose", { "book.md": "" }, undefined, undefined],
]) {
  test(`init suggests commands that work for ${kind}`, async (world) => {
    const repo = world.repository({ ...files, "src/a": "" });
    const { next } = repo.ok("init");
    assert.match(next.pop().command, /^git awbs run --read . --write src --apply -- \w+$/);
    for (const { command } of next) assert.equal(repo.run("sh", ["-c", command]).status, 0, command);
    const { presets, checks = {} } = repo.ok("policy", "show").policy;
    assert.deepEqual([presets.dev?.setup, checks.test?.command.join(" ")], [setup, check]);
  });
}

test("init suggests following the branch that the clone tracks", (world) => {
  const clone = world.place(world.freshPath("clone"));
  world.place().git("clone", "--quiet", world.repository().dir, clone.dir);
  const [{ command }] = clone.ok("init").next;
  assert.equal(clone.run("sh", ["-c", command]).status, 0);
  assert.equal(clone.ok("policy", "show").policy.follow, "origin/main");
});

test("the first page of help has every command once, the daily ones first", (world) => {
  const listed = world
    .place()
    .awbs("-h")
    .stdout.match(/(?<=^ {2})[a-z-]+(?= {2})/gm);
  assert.equal(listed[0], "run");
  assert.deepEqual(listed.sort(), [...new Set(COMMANDS.map(({ name }) => name.split(" ")[0]))].sort());
});
