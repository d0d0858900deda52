import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import load from "../../bin/load.js";

/** Enough for a view to be cached, and for its objects to be copied from a pack. */
const FILES = 250;

/**
 * Runs the main jobs in a scratch repository, and returns the modules that each script's commands have used. V8 too
 * caches only the functions that have run.
 */
export function rehearse({ extendCache }) {
  const home = mkdtempSync(join(tmpdir(), "git-awbs-build-"));
  const options = {
    cwd: join(home, "repo"),
    env: { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" },
    stdio: "pipe",
  };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=build", "-c", "user.email=", ...args], options);
  const report = join(home, "loaded");
  const program = `
    const { main, loaded } = require(${JSON.stringify(resolve("bin/load.js"))}).load(process.argv[1], ${extendCache});
    process.on("exit", () => fs.writeFileSync(${JSON.stringify(report)}, [...loaded.keys()].join()));
    main(process.argv.slice(1));`;
  const used = new Map(load.SCRIPTS.map((script) => [script, new Set()]));
  const awbs = (...args) => {
    execFileSync(process.execPath, ["-e", program, "--", ...args], options);
    for (const name of readFileSync(report, "utf8").split(",")) used.get(load.scriptFor(args[0])).add(name);
  };
  try {
    mkdirSync(join(options.cwd, "lib"), { recursive: true });
    for (let file = 0; file < FILES; file++) writeFileSync(join(options.cwd, `lib/${file}`), `${file}\n`);
    writeFileSync(join(options.cwd, "file"), "old\n");
    git("init");
    git("config", "maintenance.auto", "false");
    git("add", ".");
    git("commit", "-m", "Start");
    git("repack", "-ad");
    awbs("init");
    for (const out of ["../first", "../ws"])
      awbs("view", "create", "--out", out, "--read", "lib", "--write", "file");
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
    awbs("mcp", "--controller");
    return used;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
