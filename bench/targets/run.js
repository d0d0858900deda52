import assert from "node:assert/strict";
import { duration } from "../bench.js";
import {
  appendTo,
  backgroundWork,
  editIn,
  WORK_TREE_ADD,
  workTrees,
  writableDirectories,
} from "../whole-tree.js";

export default async function run(bench) {
  for (const input of bench.inputs.filter(({ size }) => size !== "small")) {
    const repo = await bench.database(input);
    const directories = writableDirectories(repo, input);
    const git = (...words) => JSON.parse(bench.exec(repo, "git", ...words));
    const lands = (...words) => assert.equal(git(...words).checkout, "updated");
    const runWith = (...flags) => ["awbs", "run", ...flags, "--json", "--", ...appendTo(input.edited)];
    const secondRound = (flags, meanwhile) => ({
      async prepare(round) {
        const { runId } = git(...runWith("--read=.", ...input.write.map((path) => `--write=${path}`)));
        await meanwhile?.(round);
        await backgroundWork(repo);
        return runId;
      },
      run: (runId) => lands(...runWith("--resume", runId, "--apply", ...flags)),
    });
    const landElsewhere = async (round) => {
      const view = await repo.view({ write: ["landed-meanwhile"], noGit: true });
      await repo.db.apply({ workspace: view.write({ "landed-meanwhile": `${round}` }).dir });
    };
    const times = await bench.compare(
      {
        git: { run: workTrees(bench, input).add, every: 2 },
        run: (round) => lands(...editIn(directories, round)),
        resume: secondRound([]),
        refresh: secondRound(["--refresh"], landElsewhere),
        deletion: () => backgroundWork(repo),
      },
      { rounds: Math.min(bench.rounds, 5), warmUp: 1 },
    );
    const report = (work, { median }, more) =>
      bench.report({
        work: `${work}, ${input.size}`,
        ours: median,
        baseline: times.git.median,
        against: WORK_TREE_ADD,
        ...more,
      });
    report("`run --apply` on the whole tree, writing another directory each time", times.run, {
      target: 0.06,
      notes: `cold: ${duration(times.run.first)}`,
    });
    report("`run --resume --apply` on the whole tree", times.resume, { target: 0.06 });
    report("`run --resume --refresh --apply` on the whole tree", times.refresh);
  }
}
