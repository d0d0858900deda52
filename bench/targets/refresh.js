import assert from "node:assert/strict";
import { gitCycle } from "../bench.js";

export default async function refresh(bench) {
  for (const input of bench.inputs.filter(({ size }) => size === "large")) {
    const repo = await bench.database(input);
    const { dir: workspace } = await repo.view({ read: input.read, write: input.write });
    bench.edit(workspace, input);
    await repo.db.apply({ workspace });
    const times = await bench.compare({
      git: gitCycle(bench, input),
      async library() {
        assert.ok((await repo.db.refreshView({ workspace })).predecessor);
        bench.edit(workspace, input);
        assert.equal((await repo.db.apply({ workspace })).checkout, "updated");
      },
    });
    bench.report({
      work: "Next cycle in the same directory by library, large",
      ours: times.library.median,
      baseline: times.git.median,
      against: "Git's cycle",
      target: 0.15,
    });
  }
}
