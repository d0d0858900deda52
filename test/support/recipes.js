// Follows the shell blocks of docs/recipes.md word for word.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./programs.js";

const SECTIONS = readFileSync(join(PROJECT, "docs/recipes.md"), "utf8").split(/^## /m);

export const blocksOf = (title) =>
  Array.from(
    SECTIONS.find((section) => section.startsWith(title)).matchAll(/^```sh\n([^]*?)^```$/gm),
    ([, block]) => block,
  );

export function follow(place, block, env = {}) {
  const { status, stdout, stderr } = place.run("sh", ["-ec", block], { env });
  assert.equal(status, 0, stdout + stderr);
  return stdout + stderr;
}

export function useAgent(world, script) {
  const tools = world
    .place(world.freshPath("tools"))
    .write({ "bin/my-agent": { executable: `#!/bin/sh\n${script}\n` } });
  world.usePrograms(tools.path("bin"));
}
