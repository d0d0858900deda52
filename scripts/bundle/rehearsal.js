import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** V8 caches only the functions that have run, so this runs the main jobs once in a scratch repository. */
export function warmCodeCache() {
  const home = mkdtempSync(join(tmpdir(), "git-awbs-build-"));
  const options = {
    cwd: join(home, "repo"),
    env: { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" },
    stdio: "pipe",
  };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=build", "-c", "user.email=", ...args], options);
  const program = `require(${JSON.stringify(resolve("bin/load.js"))}).load(process.argv[1], true).main(process.argv.slice(1))`;
  const awbs = (...args) => execFileSync(process.execPath, ["-e", program, "--", ...args], options);
  try {
    mkdirSync(options.cwd);
    writeFileSync(join(options.cwd, "file"), "old\n");
    git("init");
    git("config", "maintenance.auto", "false");
    git("add", "file");
    git("commit", "-m", "Start");
    awbs("init");
    awbs("view", "create", "--out", "../ws", "--write", "file");
    writeFileSync(join(home, "ws", "file"), "new\n");
    awbs("apply", "--workspace", "../ws");
    const run = (...flags) =>
      awbs("run", "--read=.", "--write=file", "--apply", ...flags, "--", "sh", "-c", "echo more >> file");
    try {
      run("--files=mount");
    } catch {
      // This machine cannot start the sandbox, or mount a view.
      run("--no-sandbox");
    }
    awbs("status");
    awbs("view", "refresh", "--workspace", "../ws");
    writeFileSync(join(home, "ws", "file"), "newer\n");
    awbs("changeset", "collect", "--workspace", "../ws");
    awbs("changeset", "list");
    awbs("apply", "--all");
    awbs("view", "remove", "--workspace", "../ws");
    awbs("hooks", "status");
    awbs("log");
    awbs("index", "query", "file");
    awbs("index", "query", "file");
    awbs("index", "query", "--grep", "new");
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
