// Runs the tests as root and as an ordinary user, each on a machine of its own: see support/machine.sh.
// Arguments pick test files by name, ONLY=text picks tests, and AS=root or AS=user picks the account.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const TIMEOUT_MS = 600_000;
const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";

const wanted = process.argv.slice(2);
const files = readdirSync(HERE).filter(
  (name) => name.endsWith(".test.js") && (wanted.length === 0 || wanted.some((part) => name.includes(part))),
);
if (files.length === 0) throw new Error(`No test file matches ${wanted.join(" or ")}.`);

const totals = { passed: 0, failed: 0 };

async function runFile(account, file) {
  const { ONLY = "", CI = "" } = process.env;
  const homes = mkdtempSync(join(tmpdir(), "awbs-clients-"));
  const namespaces = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const machine = [
    join(HERE, "support/machine.sh"),
    account,
    homes,
    join(HERE, "../.."),
    process.execPath,
    file,
  ];
  const asRoot = process.getuid() === 0 ? [] : ["--map-root-user"];
  const started = performance.now();
  const child = spawn("unshare", [...asRoot, ...namespaces, "sh", ...machine], {
    env: { PATH: SYSTEM_PATH, NO_COLOR: "1", ONLY, CI },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  rmSync(homes, { recursive: true, force: true });
  const figure = (name) => Number(new RegExp(`${name}: +(\\d+)`).exec(stdout)?.[1] ?? 0);
  const passed = figure("Passed");
  totals.passed += passed;
  totals.failed += Math.max(figure("Total") - passed, status === 0 ? 0 : 1);
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`${status === 0 ? "ok  " : "FAIL"} ${file} as ${account} (${passed} passed, ${seconds} s)`);
  for (const line of status === 0 ? (stdout.match(/^SKIPPED .*/gm) ?? []) : [stdout, stderr])
    console.log(line);
}

async function runAs(account) {
  for (const file of files) await runFile(account, file);
}

await Promise.all((process.env.AS ? [process.env.AS] : ["root", "user"]).map(runAs));
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 ? 1 : 0;
