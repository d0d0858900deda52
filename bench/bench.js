import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeFiles } from "../test/support/files.js";
import { World } from "../test/support/world.js";
import { inputsFor } from "./inputs.js";
import { numberedFiles } from "./other-inputs.js";

export const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
export const duration = (ms) => (ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toPrecision(3)} ms`);

let lastHead;

/** Prints a row of a Markdown table, below `head` if the row before it had another. */
export function printRow(head, cells) {
  const line = (row) => `| ${row.join(" | ")} |`;
  if (line(head) !== lastHead) console.log(`\n${(lastHead = line(head))}\n${line(head.map(() => "---"))}`);
  console.log(line(cells));
}

/** What a benchmark has at hand: a scratch world, the inputs, a stopwatch and the table. */
export class Bench {
  world = new World();
  #options;
  #edits = 0;

  constructor(options) {
    this.#options = options;
    this.rounds = options.rounds;
    // Unlike the tests, benchmarks pay for automatic maintenance.
    this.world.place().git("config", "--global", "--unset", "maintenance.auto");
  }

  get inputs() {
    return inputsFor(this.#options);
  }

  /** A fresh, settled checkout of an input. */
  clone({ source }) {
    const repo = this.world.place(this.world.freshPath("repo"));
    this.world.place().git("-c", "checkout.workers=0", "clone", "--quiet", source, repo.dir);
    // Files as young as the index make Git read them all again on every command.
    execFileSync("sleep", ["1.1"]);
    repo.git("update-index", "--really-refresh", "--force-write-index");
    return repo;
  }

  async database(input) {
    const repo = await this.world.initialise(this.clone(input));
    await Promise.all(Array.from({ length: input.openViews ?? 0 }, () => repo.view({ write: input.write })));
    return repo;
  }

  edit(directory, { edited, newFiles = 0 }) {
    appendFileSync(join(directory, edited), "# edited\n");
    const name = `${dirname(edited)}/new-${++this.#edits}`;
    writeFiles(
      directory,
      numberedFiles(newFiles, (index) => `${name}/${index % 200}/${index}`, name),
    );
  }

  /** Runs a program that must succeed. */
  exec(place, program, ...args) {
    const { status, stderr, stdout } = place.run(program, args, { timeout: undefined });
    if (status !== 0) throw new Error(`${program} ${args.join(" ")}: ${stderr}${stdout}`);
    return stdout;
  }

  /**
   * Times the contenders in turn, round after round, and returns each one's median and first time. A contender is a
   * function, or `{ prepare, run }` where only `run` is timed and gets what `prepare` returned. A slow one may
   * give `every: 2` to take part only in every second round.
   */
  async compare(contenders, { rounds = this.rounds, warmUp = 2 } = {}) {
    const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
    for (let round = 0; round < warmUp + rounds; round++) {
      for (const [name, contender] of Object.entries(contenders)) {
        if ((round + 1) % (contender.every ?? 1) !== 0) continue;
        const prepared = await contender.prepare?.(round);
        // Nobody pays for the writes that the one before left unsynced.
        execFileSync("sync");
        const started = performance.now();
        await (contender.run ?? contender)(prepared ?? round);
        times[name][round] = performance.now() - started;
      }
    }
    return Object.fromEntries(
      Object.entries(times).map(([name, all]) => [
        name,
        { median: median(all.slice(warmUp).filter(Boolean)), first: all[0] },
      ]),
    );
  }

  /** Prints one row. `ours` and `baseline` are milliseconds. */
  report({ work, ours, baseline, against, target, notes = "" }) {
    const ratio = ours / baseline;
    const verdict = target === undefined ? "" : `≤ ${target}×${ratio > target ? " (missed)" : ""}`;
    printRow(
      ["Work", "git-awbs", "Baseline", "Ratio", "Target", "Notes"],
      [work, duration(ours), `${against}, ${duration(baseline)}`, `${ratio.toPrecision(2)}×`, verdict, notes],
    );
  }

  async dispose() {
    const { root } = this.world;
    await this.world.dispose({ keep: true });
    if (this.#options.keep) return console.log(`\nKept ${root}`);
    // Deleting mostly waits for the disk, so many trees go side by side.
    spawnSync("sh", ["-c", "find . -mindepth 2 -maxdepth 2 -print0 | xargs -0 -n 8 -P 16 rm -rf"], {
      cwd: root,
    });
    await rm(root, { recursive: true, force: true, maxRetries: 10 });
  }
}

/** What people do without git-awbs: a sparse work tree, an edit, a commit and a fast-forward. */
export function gitCycle(bench, input) {
  const repo = bench.clone(input);
  return (round) => {
    const tree = bench.world.place(bench.world.freshPath("tree"));
    repo.git("worktree", "add", "--quiet", "--no-checkout", "-b", `round-${round}`, tree.dir);
    tree.git("sparse-checkout", "set", ...input.read, ...input.write);
    tree.git("checkout", "--quiet");
    bench.edit(tree.dir, input);
    tree.git("add", "-A");
    tree.git("commit", "--quiet", "-m", "Edit");
    repo.git("merge", "--quiet", "--ff-only", `round-${round}`);
  };
}

export const scopeFlags = ({ read, write }) => [
  ...read.map((path) => `--read=${path}`),
  ...write.map((path) => `--write=${path}`),
];
