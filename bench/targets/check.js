import assert from "node:assert/strict";
import { duration } from "../bench.js";

export default async function check(bench) {
  for (const input of bench.inputs.filter(({ size }) => size !== "small")) {
    const [ours, theirs] = [await bench.database(input), bench.clone(input)];
    await ours.db.addCheck({ name: "nothing", command: ["true"] });
    const prepare = async () => {
      const workspace = await ours.view({ write: [input.edited], noGit: true });
      bench.edit(workspace.dir, { edited: input.edited });
      return (await ours.db.collect({ workspace: workspace.dir })).changesetId;
    };
    const apply = (...args) => JSON.parse(bench.exec(ours, "git", "awbs", "apply", "--json", ...args));
    let tree;
    const times = await bench.compare(
      {
        git: {
          prepare() {
            if (tree) theirs.git("worktree", "remove", "--force", tree);
            tree = bench.world.freshPath("tree");
          },
          run: () => theirs.git("worktree", "add", "--quiet", "--detach", tree),
        },
        checked: { prepare, run: (id) => assert.deepEqual(apply(id).checks, ["nothing"]) },
        skipped: { prepare, run: (id) => assert.ok(apply(id, "--skip-checks=baseline").commit) },
      },
      { rounds: Math.min(bench.rounds, 5), warmUp: 1 },
    );
    bench.report({
      work: `what a check that does nothing adds to an apply, ${input.size}`,
      ours: times.checked.median - times.skipped.median,
      baseline: times.git.median,
      against: "`git worktree add`",
      target: 0.06,
      notes: `cold: ${duration(times.checked.first - times.skipped.first)}`,
    });
  }
}
