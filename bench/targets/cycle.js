import assert from "node:assert/strict";
import { duration, gitCycle, scopeFlags } from "../bench.js";

export default async function cycle(bench) {
  for (const input of bench.inputs) {
    const [byCommand, byLibrary] = [await bench.database(input), await bench.database(input)];
    const times = await bench.compare({
      git: gitCycle(bench, input),
      command() {
        const out = bench.world.freshPath("ws");
        bench.exec(byCommand, "git", "awbs", "view", "create", "--out", out, ...scopeFlags(input));
        bench.edit(out, input);
        assert.match(
          bench.exec(byCommand, "git", "awbs", "apply", "--workspace", out, "--json"),
          /"checkout":"updated"/,
        );
      },
      async library() {
        const { dir } = await byLibrary.view({ read: input.read, write: input.write });
        bench.edit(dir, input);
        assert.equal((await byLibrary.db.apply({ workspace: dir })).checkout, "updated");
      },
    });
    for (const [client, target] of [
      ["command", { small: 1.3, large: 0.5 }[input.size]],
      ["library", { small: 0.33, large: 0.33 }[input.size]],
    ]) {
      const { median, first } = times[client];
      bench.report({
        work: `Cycle by ${client}, ${input.size}`,
        ours: median,
        baseline: times.git.median,
        against: "Git's cycle",
        target,
        notes: `cold: ${duration(first)}`,
      });
    }
  }
}
