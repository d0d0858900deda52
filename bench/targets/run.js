import assert from "node:assert/strict";
import { duration } from "../bench.js";
import { backgroundWork, editIn, workTrees, writableDirectories } from "../whole-tree.js";

export default async function run(bench) {
  for (const input of bench.inputs.filter(({ size }) => size !== "small")) {
    const [ours, theirs] = [await bench.database(input), bench.clone(input)];
    const directories = writableDirectories(ours, input);
    const times = await bench.compare({
      git: workTrees(bench, theirs).add,
      run(round) {
        const output = bench.exec(ours, "git", ...editIn(directories, round));
        assert.equal(JSON.parse(output).checkout, "updated");
      },
      deletion: () => backgroundWork(ours),
    });
    bench.report({
      work: `\`run --apply\` on the whole tree, writing another directory each time, ${input.size}`,
      ours: times.run.median,
      baseline: times.git.median,
      against: "`git worktree add`",
      target: 0.06,
      notes: `cold: ${duration(times.run.first)}`,
    });
  }
}
