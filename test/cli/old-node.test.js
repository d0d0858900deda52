// Node 21 and 22.0 to 22.11 cannot require() an ES module. A flag makes any later Node behave the same.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "../support/programs.js";
import { test } from "../support/suite.js";

const env = process.features.require_module ? { NODE_OPTIONS: "--no-experimental-require-module" } : {};

test("every package that the bundle requires loads without require() of ES modules", (world) => {
  const bundle = readFileSync(join(PROJECT, "dist/bundle/modules"), "utf8").replaceAll("\\\n", "");
  const { dependencies } = JSON.parse(readFileSync(join(PROJECT, "package.json"), "utf8"));
  const required = Array.from(bundle.matchAll(/\brequire\d*\(\s*"([^"]+)"\s*\)/g), ([, name]) => name).filter(
    (name) => Object.keys(dependencies).some((dependency) => name.startsWith(dependency)),
  );
  const script = `for (const name of ${JSON.stringify([...required, "jsonc-parser"])}) require(name)`;
  const { status, stderr } = world.place(PROJECT).run(process.execPath, ["-e", script], { env });
  assert.equal(status, 0, stderr);
});

test("index watch starts without require() of ES modules", async (world) => {
  const repo = await world.database();
  const [output] = await once(repo.start("git-awbs", ["index", "watch"], { env }).stdout, "data");
  assert.equal(JSON.parse(output).event, "ready");
});
