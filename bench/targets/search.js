import { writeFileSync } from "node:fs";
import { seeded } from "../../test/support/random.js";
import { peakMemory } from "../long-ledger.js";

const TERMS = ["inode", "ext"];
const HISTORY = 20_000;

const megabytes = (repo, ...args) => `${peakMemory(repo, ...args)} MB`;

/** Twenty words for each file, from a vocabulary in which a few are common and most are rare. */
function describeEveryFile(bench, repo) {
  const random = seeded(1);
  const paths = repo.git("ls-files", "-z").split("\0").slice(0, -1);
  const vocabulary = [...new Set(paths.join(" ").match(/[a-z]{3,}/g))];
  const word = () => vocabulary[random.below(1 + random.below(1 + random.below(vocabulary.length)))];
  const lines = paths.map((path) =>
    JSON.stringify({ path, text: Array.from({ length: 20 }, word).join(" "), tags: [word()] }),
  );
  const file = bench.world.freshPath("summaries");
  writeFileSync(file, lines.join("\n"));
  const started = performance.now();
  const memory = megabytes(repo, "summary", "set", "--from", file);
  return `setting them took ${((performance.now() - started) / 1000).toFixed(1)} s and ${memory}`;
}

async function measure(bench, repo, input, label, fsck, { target, notes = "" }) {
  const report = (work, ours, baseline, against, target, more) =>
    bench.report({
      work: `${work}, ${label}`,
      ours: ours.median,
      baseline: baseline.median,
      against,
      // On a small input, the baselines take less time than Node does to start.
      target: input.size === "small" ? undefined : target,
      notes: more,
    });
  const { rebuild } = await bench.compare(
    { rebuild: () => bench.exec(repo, "git-awbs", "index", "rebuild") },
    { rounds: 3, warmUp: 0 },
  );
  const memory = megabytes(repo, "index", "rebuild");
  report("`index rebuild`", rebuild, fsck, "`git fsck`", target, [memory, notes].filter(Boolean).join("; "));

  const { library, broad, cli, grep } = await bench.compare({
    library: () => repo.db.query({ terms: TERMS }),
    broad: () => repo.db.query(),
    cli: () => bench.exec(repo, "git-awbs", "index", "query", ...TERMS),
    grep: () => repo.run("git", ["grep", "-l", TERMS[0]]),
  });
  report(
    "`index query` by library",
    library,
    grep,
    "`git grep -l`",
    0.01,
    `${broad.median.toFixed(1)} ms when all match`,
  );
  report("`index query` by CLI", cli, grep, "`git grep -l`", 0.15);

  const { catchUp } = await bench.compare({
    catchUp: {
      async prepare() {
        const workspace = await repo.view({ write: [input.edited] });
        bench.edit(workspace.dir, input);
        await repo.db.apply({ workspace: workspace.dir });
      },
      run: () => repo.db.query({ terms: TERMS }),
    },
  });
  report("catching up one apply", catchUp, fsck, "`git fsck`", 0.005);
}

/** Each commit edits a file and adds one, and every other commit removes one. */
function longHistory(bench) {
  const repo = bench.world.repository({ "README.md": "start\n" });
  const name = (number) => `part${number % 40}/section${number % 997}/note${number}.md`;
  const put = (path, text) => `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;
  const commits = Array.from({ length: HISTORY }, (_, number) =>
    [
      `commit refs/heads/main\ncommitter A <a@example.invalid> ${1_600_000_000 + number} +0000\ndata 1\nx\n`,
      number === 0 ? "from refs/heads/main^0\n" : "",
      put("README.md", `version ${number}`),
      put(name(number), `note ${number}`),
      number % 2 === 1 ? `D ${name(number >> 1)}\n` : "",
    ].join(""),
  );
  repo.run("git", ["fast-import", "--quiet"], { input: commits.join("\n") });
  repo.git("reset", "--quiet", "--hard");
  return bench.world.initialise(repo);
}

const timeFsck = async (bench, repo) =>
  (await bench.compare({ fsck: () => bench.exec(repo, "git", "fsck") }, { rounds: 1, warmUp: 0 })).fsck;

export default async function search(bench) {
  const input = bench.inputs.at(-1);
  const repo = await bench.database(input);
  const fsck = await timeFsck(bench, repo);
  await measure(bench, repo, input, input.size, fsck, { target: 0.2 });
  const { audit } = await bench.compare(
    { audit: () => bench.exec(repo, "git-awbs", "db", "audit") },
    { rounds: 3, warmUp: 0 },
  );
  bench.report({
    work: `\`db audit\`, ${input.size}`,
    ours: audit.median,
    baseline: fsck.median,
    against: "`git fsck`",
    target: 0.4,
  });
  const notes = describeEveryFile(bench, repo);
  await measure(bench, repo, input, `${input.size}, a summary on every file`, fsck, { target: 0.5, notes });

  const old = await longHistory(bench);
  const { ours } = await bench.compare(
    { ours: () => bench.exec(old, "git-awbs", "index", "rebuild") },
    { rounds: 3, warmUp: 0 },
  );
  bench.report({
    work: "`index rebuild`, a history of 20,000 commits",
    ours: ours.median,
    baseline: (await timeFsck(bench, old)).median,
    against: "`git fsck`",
    notes: megabytes(old, "index", "rebuild"),
  });
}
