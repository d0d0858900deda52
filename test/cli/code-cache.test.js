import assert from "node:assert/strict";
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/programs.js";
import { test } from "../support/suite.js";

test("a missing code cache is made by the first command that does some work", async (world) => {
  const repo = await world.database();
  const installed = world.place(world.freshPath("installed"));
  const filter = (path) => !path.endsWith(".cache");
  for (const part of ["bin", "dist/bundle", "package.json"])
    cpSync(join(PROJECT, part), installed.path(part), { recursive: true, filter });
  symlinkSync(join(PROJECT, "node_modules"), installed.path("node_modules"));
  const cachesAfter = (...args) => {
    repo.run(process.execPath, [installed.path("bin/git-awbs"), ...args]);
    return readdirSync(installed.path("dist/bundle")).filter((name) => name.endsWith(".cache")).length;
  };
  assert.deepEqual(
    [cachesAfter("--version"), cachesAfter("log", "-h"), cachesAfter("log", "--odd"), cachesAfter("log")],
    [0, 0, 0, 1],
  );
});
