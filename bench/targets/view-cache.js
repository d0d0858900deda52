// What a whole-tree view costs before the cache holds it, and what it costs to make and remove by copy.
import { execFileSync } from "node:child_process";
import { existsSync, renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { duration } from "../bench.js";
import { backgroundWork, editIn, WORK_TREE_ADD, workTrees, writableDirectories } from "../whole-tree.js";

const RUNS = 8;
const diskUse = (...paths) =>
  1024 *
  Number.parseInt(
    execFileSync("du", ["-skc", ...paths], { encoding: "utf8" })
      .trim()
      .split("\n")
      .at(-1),
    10,
  );

export default async function viewCache(bench) {
  for (const input of bench.inputs.filter(({ size }) => size !== "small")) {
    const ours = await bench.database(input);
    const directories = writableDirectories(ours, input);
    const trees = workTrees(bench, input);
    const cache = ours.path(".git/awbs/cache");
    // Deleting it would slow what comes next.
    const emptyCache = () => void (existsSync(cache) && renameSync(cache, bench.world.freshPath("cache")));
    const start = async (round) => {
      const { status, stdout, stderr } = await ours.start(
        "git",
        editIn(directories, round, ["--isolation=file"]),
      ).ended;
      if (status !== 0) throw new Error(stderr + stdout);
    };

    const first = await bench.compare(
      { git: trees.add, run: { prepare: emptyCache, run: start } },
      { rounds: 3, warmUp: 0 },
    );
    const against = WORK_TREE_ADD;
    bench.report({
      work: `the first run ever, ${input.size}`,
      ours: first.run.median,
      baseline: first.git.median,
      against,
      target: 0.8,
    });

    const rounds = Array.from({ length: RUNS }, (_, round) => round).values();
    const lane = async () => {
      for (const round of rounds) await start(round);
    };
    const { eight } = await bench.compare(
      { eight: { prepare: emptyCache, run: () => Promise.all([lane(), lane()]) } },
      { rounds: 1, warmUp: 0 },
    );
    await backgroundWork(ours);
    const disk = diskUse(ours.path(".git/awbs"), bench.world.home) / diskUse(trees.paths[0]);
    bench.report({
      work: `eight runs from an empty cache, two at a time, ${input.size}`,
      ours: eight.median,
      baseline: RUNS * first.git.median,
      against: `eight times ${against}`,
      target: 0.2,
      notes: `disk: ${disk.toFixed(2)}× one checkout (target ≤ 1.25×)`,
    });

    emptyCache();
    const workspaces = [];
    for (const name of ["first", "second", "each later"]) {
      workspaces.push(bench.world.freshPath("ws"));
      const flags = ["--read=.", `--write=${input.write[0]}`, "--out", workspaces.at(-1)];
      const { create } = await bench.compare(
        {
          create: () => bench.exec(ours, "git", "awbs", "view", "create", ...flags),
          // The process that fills the cache needs a moment to take its lease.
          filling: () => sleep(1000).then(() => backgroundWork(ours)),
        },
        { rounds: 1, warmUp: 0 },
      );
      bench.report({
        work: `\`view create --read .\`, ${name} time, ${input.size}`,
        ours: create.median,
        baseline: first.git.median,
        against,
        target: 0.6,
      });
    }

    const times = await bench.compare(
      {
        gitRemove: trees.remove,
        remove: () => bench.exec(ours, "git", "awbs", "view", "remove", "--workspace", workspaces.pop()),
        // What the removal left to a process of its own must not slow the others.
        deletion: () => backgroundWork(ours),
      },
      { rounds: Math.min(bench.rounds, workspaces.length), warmUp: 0 },
    );
    bench.report({
      work: `\`view remove\` of the whole tree, ${input.size}`,
      ours: times.remove.median,
      baseline: times.gitRemove.median,
      against: "`git worktree remove`",
      target: 0.2,
      notes: `deleting goes on for ${duration(times.deletion.median)} in the background`,
    });
  }
}
