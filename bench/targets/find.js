// How often `index find` ranks the right files, on the repositories that --tasks-from names.
import { resolve } from "node:path";
import { printRow } from "../bench.js";
import { bm25, shares, startOf, tasksAfter } from "../tasks.js";

/** The database starts this many commits before the repository's HEAD. */
const LATER_COMMITS = 800;
const MOST_TASKS = 300;
const TARGETS = { topFive: 2, first: 2.3 };

async function measure(bench, source) {
  const start = startOf(source, "HEAD", LATER_COMMITS);
  const all = tasksAfter(source, start, "HEAD");
  const tasks = all.filter((_, at) => (at * MOST_TASKS) % all.length < MOST_TASKS);
  const repo = bench.world.place(bench.world.freshPath("repo"));
  bench.world.place().git("clone", "--quiet", "--shared", "--no-checkout", source, repo.dir);
  repo.git("checkout", "--quiet", "-B", "main", start);
  const baseline = bm25(repo.dir);
  const { db } = await bench.world.initialise(repo);
  const rankings = [];
  for (const { text } of tasks)
    rankings.push((await db.find({ text, limit: 5 })).entries.map(({ path }) => path));
  return {
    tasks: tasks.length,
    ours: shares(tasks, rankings),
    baseline: shares(
      tasks,
      tasks.map(({ text }) => baseline(text)),
    ),
  };
}

function report(name, results, targets = {}) {
  const mean = (who, measure) =>
    results.reduce((sum, result) => sum + result[who][measure], 0) / results.length;
  const cells = Object.keys(TARGETS).flatMap((measure) => {
    const [ours, baseline, target] = [mean("ours", measure), mean("baseline", measure), targets[measure]];
    const verdict = target ? `, target ≥ ${target}×${ours < target * baseline ? " (missed)" : ""}` : "";
    return [
      `${Math.round(100 * ours)}%`,
      `${Math.round(100 * baseline)}%`,
      `${(ours / baseline).toFixed(2)}×${verdict}`,
    ];
  });
  const tasks = results.reduce((sum, result) => sum + result.tasks, 0);
  printRow(
    ["Repository", "Tasks", "All in the top 5", "BM25", "Ratio", "One first", "BM25", "Ratio"],
    [name, tasks, ...cells],
  );
}

export default async function find(bench, { "tasks-from": sources }) {
  if (sources.length === 0) return console.log("\nSkipped find: name repositories with --tasks-from.");
  const results = [];
  for (const source of sources) {
    results.push(await measure(bench, resolve(source)));
    report(source, results.slice(-1));
  }
  report("mean", results, TARGETS);
}
