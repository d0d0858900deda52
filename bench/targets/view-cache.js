// What a whole-tree view costs before the cache holds it, and what it costs to make and remove by copy.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { duration } from "../bench.js";
import { backgroundWork, editIn, workTrees, writableDirectories } from "../whole-tree.js";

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
    const [ours, theirs] = [await bench.database(input), bench.clone(input)];
    const directories = writableDirectories(ours, input);
    const trees = workTrees(bench, theirs);
    const emptyCache = () => bench.exec(ours, "git", "awbs", "view", "prune", "--caches");
    const start = async (round) => {
      const { status, stdout, stderr } = await ours.start(
        "git",
        editIn(directories, round, ["--isolation=file"]),
      ).ended;
      if (status !== 0) throw new Error(stderr + stdout);
    };

    const first = await bench.compare(
      { git: trees.add, run: { prepare: () => void emptyCache(), run: start } },
      { rounds: 3, warmUp: 0 },
    );
    const against = "`git worktree add`";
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
      { eight: { prepare: () => void emptyCache(), run: () => Promise.all([lane(), lane()]) } },
      { rounds: 1, warmUp: 0 },
    );
    await backgroundWork(ours);
    const disk = diskUse(ours.path(".git/awbs"), bench.world.home) / diskUse(trees.path);
    bench.report({
      work: `eight runs from an empty cache, two at a time, ${input.size}`,
      ours: eight.median,
      baseline: RUNS * first.git.median,
      against: `eight times ${against}`,
      target: 0.2,
      notes: `disk: ${disk.toFixed(2)}× one checkout (target ≤ 1.25×)`,
    });

    emptyCache();
    const workspace = bench.world.freshPath("ws");
    const creations = [];
    const times = await bench.compare(
      {
        gitRemove: trees.remove,
        gitAdd: trees.add,
        create() {
          const started = performance.now();
          bench.exec(
            ours,
            "git",
            "awbs",
            "view",
            "create",
            "--read=.",
            `--write=${input.write[0]}`,
            "--out",
            workspace,
          );
          creations.push(performance.now() - started);
        },
        // The process that fills the cache needs a moment to take its lease.
        filling: () => sleep(1000).then(() => backgroundWork(ours)),
        remove: () => bench.exec(ours, "git", "awbs", "view", "remove", "--workspace", workspace),
        // What the removal left to a process of its own must not slow the others.
        deletion: () => backgroundWork(ours),
      },
      { rounds: 1, warmUp: 2 },
    );
    for (const [at, name] of ["first", "second", "each later"].entries())
      bench.report({
        work: `\`view create --read .\`, ${name} time, ${input.size}`,
        ours: creations[at],
        baseline: first.git.median,
        against,
        target: 0.6,
      });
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
