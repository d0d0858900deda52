// Runs each uvu file in test/ as its own process, several at once. Arguments pick files by name.
import { spawn } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";

const TIMEOUT_MS = 600_000;
/** These directories are slow, so each runs only when an argument starts with it. */
const SLOW = [
  "faults/",
  "ui/browser/",
  "projects/",
  "upgrade/",
  "hosts/",
  "features/sync/",
  "features/follow/",
  "features/branch/",
];

const wanted = process.argv.slice(2);
const isLeftOut = (name) =>
  /^(libgit2|clients)\/|node_modules\//.test(name) ||
  SLOW.some((directory) => name.startsWith(directory) && !wanted.some((part) => part.startsWith(directory)));
const files = readdirSync("test", { recursive: true })
  .filter((name) => name.endsWith(".test.js") && !isLeftOut(name))
  .filter((name) => wanted.length === 0 || wanted.some((part) => name.includes(part)))
  .map((name) => `test/${name}`)
  .toSorted((left, right) => statSync(right).size - statSync(left).size);
if (files.length === 0) throw new Error(`No test file matches ${wanted.join(" or ")}.`);
const totals = { passed: 0, failed: 0, skipped: 0 };

function runFile(file) {
  const started = performance.now();
  const child = spawn(process.execPath, [file], {
    env: { ...process.env, NO_COLOR: "1" },
    timeout: TIMEOUT_MS,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  return new Promise((resolve) => {
    child.on("close", (status) => {
      const figure = (name) => Number(new RegExp(`^ +${name}: +(\\d+)$`, "m").exec(output)?.[1] ?? 0);
      const skips = output.match(/^SKIPPED .*/gm) ?? [];
      const ranNothing = figure("Total") + skips.length === 0 && !process.env.ONLY;
      const failed = Math.max(figure("Total") - figure("Passed"), status === 0 && !ranNothing ? 0 : 1);
      totals.passed += figure("Passed");
      totals.failed += failed;
      totals.skipped += skips.length;
      const seconds = ((performance.now() - started) / 1000).toFixed(1);
      console.log(`${failed ? "FAIL" : "ok  "} ${file} (${figure("Passed")} passed, ${seconds} s)`);
      for (const line of failed ? [output] : skips) console.log(line);
      resolve();
    });
  });
}

async function work() {
  while (files.length > 0) await runFile(files.shift());
}

await Promise.all(Array.from({ length: availableParallelism() + 1 }, work));
console.log(
  `${totals.passed} passed, ${totals.failed} failed${totals.skipped ? `, ${totals.skipped} skipped` : ""}`,
);
process.exitCode = totals.failed > 0 ? 1 : 0;
