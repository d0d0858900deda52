import assert from "node:assert/strict";
import { controllerToken, startSession } from "../../test/support/authority.js";
import { scopeFlags } from "../bench.js";

export default async function session(bench) {
  const input = bench.inputs.find(({ size }) => size === "small") ?? bench.inputs[0];
  const [plain, sealed] = [await bench.database(input), await bench.database(input)];
  await startSession(sealed);
  const byCommand = (repo, flags) => () => {
    const out = bench.world.freshPath("ws");
    const awbs = (...args) =>
      assert.equal(repo.run("git", ["awbs", ...args, ...flags], { input: controllerToken }).status, 0);
    awbs("view", "create", "--out", out, ...scopeFlags(input));
    bench.edit(out, input);
    awbs("apply", "--workspace", out);
  };
  const byLibrary = (repo, options) => async () => {
    const { dir } = await repo.view({ read: input.read, write: input.write, ...options });
    bench.edit(dir, input);
    assert.equal((await repo.db.apply({ workspace: dir, ...options })).checkout, "updated");
  };
  const times = await bench.compare({
    plainCommand: byCommand(plain, []),
    sealedCommand: byCommand(sealed, ["--control-token-stdin"]),
    plainLibrary: byLibrary(plain, {}),
    sealedLibrary: byLibrary(sealed, { controllerToken }),
  });
  for (const client of ["Command", "Library"]) {
    bench.report({
      work: `Cycle through a session by ${client.toLowerCase()}, ${input.size}`,
      ours: times[`sealed${client}`].median,
      baseline: times[`plain${client}`].median,
      against: "the same with a key file",
      target: 1.25,
    });
  }
}
