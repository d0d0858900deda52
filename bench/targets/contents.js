// The index of contents: building it, --grep against ripgrep, and the time of `index find`.
import { rmSync, statSync } from "node:fs";
import { which } from "../../test/support/programs.js";
import { duration, printRow } from "../bench.js";
import { peakMemory } from "../long-ledger.js";

/** In the large input, these are in 1 to 1,000 files. */
const STRINGS = [
  "ext4_mb_discard_group_preallocations",
  "rhashtable_lookup_fast",
  "xfs_ail_push_all_sync",
  "alloc_skb_with_frags",
  "dma_fence_signal",
  "d_splice_alias",
  "get_user_pages_fast",
  "napi_schedule",
  "Linus Torvalds",
  "wait_event_interruptible",
];
const TASK = `ext4: fix a race between discarding preallocations and evicting an inode

While the group is locked, ext4_mb_discard_group_preallocations may see a stale list and free blocks twice, which
corrupts the buddy bitmap under memory pressure.`;

const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

async function measureBuild(bench, repo, targets) {
  await repo.db.rebuildIndex();
  const env = { CSEARCHINDEX: bench.world.freshPath("csearchindex") };
  let memory;
  const { ours, cindex } = await bench.compare(
    {
      cindex: () => repo.run("cindex", ["-reset", "."], { env, timeout: undefined }),
      ours: {
        prepare: () => rmSync(repo.path(".awbs/contents"), { recursive: true, force: true }),
        run: () => (memory = peakMemory(repo, "index", "query", "--grep", STRINGS[0])),
      },
    },
    { rounds: 1, warmUp: 0 },
  );
  bench.report({
    work: "the first `--grep`, which indexes contents",
    ours: ours.median,
    baseline: cindex.median,
    against: "`cindex`",
    target: targets.build,
    notes: `${memory} MB`,
  });
  const text = repo
    .git("ls-tree", "-r", "--format=%(objectsize)", "HEAD")
    .split("\n")
    .reduce((sum, size) => sum + (Number(size) || 0), 0);
  const { size } = statSync(repo.path(".awbs/contents/data.mdb"));
  const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
  printRow(
    ["Size", "git-awbs", "The text", "Ratio", "Target"],
    [
      "the index of contents",
      megabytes(size),
      megabytes(text),
      `${(size / text).toPrecision(2)}×`,
      targets.size ? `≤ ${targets.size}×` : "",
    ],
  );
}

async function measureGrep(bench, repo, targets) {
  const [results, totals] = [[], []];
  for (const grep of STRINGS) {
    totals.push((await repo.db.query({ grep })).total);
    const contenders = {
      library: () => repo.db.query({ grep }),
      cli: () => bench.exec(repo, "git-awbs", "index", "query", "--grep", grep),
      // Debian's .gitignore ignores every file at the top.
      ripgrep: () => repo.run("rg", ["--no-ignore", "-l", "-i", "-F", grep, "."]),
    };
    results.push(await bench.compare(contenders, { rounds: 3, warmUp: 1 }));
  }
  const mean = (name) => geometricMean(results.map((result) => result[name].median));
  for (const [name, how] of [
    ["library", "library"],
    ["cli", "CLI"],
  ]) {
    const times = results.map((result) => result[name].median);
    const notes = `in ${Math.min(...totals)} to ${Math.max(...totals)} files; ${duration(Math.min(...times))} to ${duration(Math.max(...times))}`;
    bench.report({
      work: `\`--grep\` by ${how}`,
      ours: mean(name),
      baseline: mean("ripgrep"),
      against: "ripgrep",
      target: targets[name],
      notes,
    });
  }
}

export default async function contents(bench) {
  if (!which("rg") || !which("cindex"))
    return console.log("\nSkipped contents: it needs ripgrep, and cindex from Debian's codesearch.");
  const input = bench.inputs.at(-1);
  const targets = input.size === "large" ? { build: 2, size: 0.25, library: 0.1, cli: 0.33, find: 0.25 } : {};
  const repo = await bench.database(input);
  await measureBuild(bench, repo, targets);
  await measureGrep(bench, repo, targets);
  const { ours, grep } = await bench.compare(
    { ours: () => repo.db.find({ text: TASK }), grep: () => repo.run("git", ["grep", "-l", "inode"]) },
    { rounds: 5 },
  );
  const notes = `${peakMemory(repo, "index", "find", TASK)} MB`;
  bench.report({
    work: "`index find` by library",
    ours: ours.median,
    baseline: grep.median,
    against: "`git grep -l`",
    target: targets.find,
    notes,
  });
}
