import assert from "node:assert/strict";
import { duration } from "../bench.js";
import { WORK_TREE_ADD, workTrees } from "../whole-tree.js";

export default async function check(bench) {
  for (const input of bench.inputs.filter(({ size }) => size !== "small")) {
    const ours = await bench.database(input);
    await ours.db.addCheck({ name: "nothing", command: ["true"] });
    const prepare = async () => {
      const workspace = await ours.view({ write: [input.edited], noGit: true });
      bench.edit(workspace.dir, { edited: input.edited });
      return (await ours.db.collect({ workspace: workspace.dir })).changesetId;
    };
    const apply = (...args) => JSON.parse(bench.exec(ours, "git", "awbs", "apply", "--json", ...args));
    const times = await bench.compare(
      {
        git: workTrees(bench, input).add,
        checked: { prepare, run: (id) => assert.deepEqual(apply(id).checks, ["nothing"]) },
        skipped: { prepare, run: (id) => assert.ok(apply(id, "--skip-checks=baseline").commit) },
      },
      { rounds: Math.min(bench.rounds, 5), warmUp: 1 },
    );
    bench.report({
      work: `what a check that does nothing adds to an apply, ${input.size}`,
      ours: times.checked.median - times.skipped.median,
      baseline: times.git.median,
      against: WORK_TREE_ADD,
      target: 0.06,
      notes: `cold: ${duration(times.checked.first - times.skipped.first)}`,
    });
  }
}
