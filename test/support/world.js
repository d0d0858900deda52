// A temporary directory with its own HOME and AWBS_HOME, in which tests run real Git and the built command.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { openDatabase } from "../../dist/index.js";
import { readFiles, writeFiles } from "./files.js";
import { PROJECT } from "./programs.js";
import { assertCommandOutput } from "./schemas.js";

export const SAMPLE = {
  "README.md": "readme\n",
  "docs/guide.md": "guide\n",
  "src/a.txt": "a\n",
  "src/b.txt": "b\n",
  "lib/c.txt": "c\n",
};

/** Asserts that a call of the library fails with `code`, a message and a hint. Returns the error. */
export async function refusal(code, call) {
  const error = await call.then(
    (result) => assert.fail(`expected ${code}, got ${JSON.stringify(result)}`),
    (thrown) => thrown,
  );
  assert.equal(error.code, code, error.stack);
  assert.ok(error.message && error.hint);
  return error;
}

/** A directory of the world: a repository, a workspace or anything else. */
export class Place {
  constructor(world, dir) {
    this.world = world;
    this.dir = dir;
  }

  path(...names) {
    return join(this.dir, ...names);
  }

  at(...names) {
    return new Place(this.world, this.path(...names));
  }

  /** Runs any program. Returns its status, stdout and stderr. */
  run(program, args, { env, ...options } = {}) {
    const settings = {
      cwd: this.dir,
      env: { ...this.world.env, ...env },
      encoding: "utf8",
      maxBuffer: 2 ** 28,
      timeout: 120_000,
    };
    const result = spawnSync(program, args, { ...settings, ...options });
    if (result.error) throw result.error;
    return result;
  }

  /** Starts a program in its own process group. `child.ended` resolves to what `run` would return. */
  start(program, args, { env, ...options } = {}) {
    const child = spawn(program, args, {
      cwd: this.dir,
      env: { ...this.world.env, ...env },
      detached: true,
      ...options,
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name]?.on("data", (chunk) => (output[name] += chunk));
    child.ended = new Promise((resolve) =>
      child.on("close", (status, signal) => resolve({ status, signal, ...output })),
    );
    this.world.onDispose(
      () => child.exitCode === null && child.signalCode === null && process.kill(-child.pid, "SIGKILL"),
    );
    return child;
  }

  /** Git as the user runs it, which must succeed. */
  git(...args) {
    const { status, stdout, stderr } = this.run("git", args);
    assert.equal(status, 0, `git ${args.join(" ")}: ${stderr}`);
    return stdout.replace(/\n$/, "");
  }

  /** Git past every hook. */
  rawGit(...args) {
    return this.git("-c", "core.hooksPath=/dev/null", ...args);
  }

  awbs(...args) {
    return this.run("git", ["awbs", ...args]);
  }

  /** The command's JSON output, checked against its schema and its exit status. */
  json(...args) {
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    const { status, stdout, stderr } = this.awbs(...args.toSpliced(end, 0, "--json"));
    assert.ok(stdout, stderr);
    const output = JSON.parse(stdout);
    assertCommandOutput(args, output);
    assert.equal(status === 0, output.ok, stdout);
    return output;
  }

  /** Like `json`, for a command that must succeed. */
  ok(...args) {
    const output = this.json(...args);
    assert.ok(output.ok, JSON.stringify(output));
    return output;
  }

  write(files) {
    writeFiles(this.dir, files);
    return this;
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  has(name) {
    return fs.lstatSync(this.path(name), { throwIfNoEntry: false }) !== undefined;
  }

  files() {
    return readFiles(this.dir);
  }

  /** Commits `files` past every hook, and returns the commit. */
  commit(files, message = "A commit") {
    this.write(files).git("add", "--all", "--force");
    this.rawGit("commit", "--quiet", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  /** A file as the trusted commit has it. */
  trusted(name) {
    return this.run("git", ["cat-file", "blob", `refs/awbs/trusted:${name}`]).stdout;
  }

  async open(options = {}) {
    const db = await openDatabase(this.dir, { env: this.world.env, ...options });
    this.world.onDispose(() => db.close());
    return db;
  }

  /** Makes a view through `this.db`. The workspace is returned as a place, with the view's result as `view`. */
  async view(options) {
    const view = await this.db.createView({ out: this.world.freshPath("ws"), ...options });
    return Object.assign(new Place(this.world, view.workspace), { view });
  }

  /** Lands `files` through a view that may write everything. */
  async land(files, options = {}) {
    const workspace = (await this.view({ write: ["."], isolation: "file" })).write(files);
    return this.db.apply({ workspace: workspace.dir, ...options });
  }
}

export class World {
  #cleanups = [];
  #count = 0;

  constructor() {
    this.root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "awbs-")));
    this.home = join(this.root, "awbs-home");
    this.env = {
      PATH: [join(PROJECT, "bin"), dirname(process.execPath), process.env.PATH].join(delimiter),
      HOME: join(this.root, "home"),
      AWBS_HOME: this.home,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CEILING_DIRECTORIES: dirname(this.root),
      LANG: "C.UTF-8",
    };
    const settings =
      '[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n[protocol "file"]\nallow = always\n';
    writeFiles(this.env.HOME, {
      ".gitconfig": `${settings}[user]\nname = Tester\nemail = tester@example.invalid\n`,
    });
  }

  /** Puts the programs in `directory` first on PATH. */
  usePrograms(directory) {
    this.env.PATH = directory + delimiter + this.env.PATH;
  }

  freshPath(name) {
    return join(this.root, `${name}-${++this.#count}`);
  }

  place(dir = this.root) {
    return new Place(this, dir);
  }

  /** A Git repository with one commit. `init` holds more arguments for `git init`. */
  repository(files = SAMPLE, { init = [], config = {} } = {}) {
    const repo = this.place(this.freshPath("repo"));
    this.place().git("init", "--quiet", ...init, repo.dir);
    for (const [name, value] of Object.entries(config)) repo.git("config", name, value);
    repo.commit(files, "Start");
    return repo;
  }

  /** A repository whose chain has started, with the open database as `db`. */
  async database(files = SAMPLE, options = {}) {
    return this.initialise(this.repository(files, options), options);
  }

  async initialise(repo, { clock, initOptions } = {}) {
    repo.db = await repo.open({ clock });
    repo.chainId = (await repo.db.init(initOptions)).chainId;
    return repo;
  }

  onDispose(cleanup) {
    this.#cleanups.push(cleanup);
  }

  async dispose({ keep = false } = {}) {
    for (const cleanup of this.#cleanups.toReversed()) await cleanup();
    // A run whose terminal has just been closed may still be writing. Unlike rmSync, this lists the files on each try.
    if (!keep) await fs.promises.rm(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}
