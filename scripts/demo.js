// `npm start [-- REPOSITORY]`: the main job, on a scratch clone with keys of its own. Nothing else is touched.
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { printable, shellWord } from "../dist/base/text.js";
import { OWN_IDENTITY } from "../dist/git/commit.js";
import { withoutGitLocation } from "../dist/git/run.js";

const project = fileURLToPath(new URL("..", import.meta.url));
const source = process.argv[2] ? resolve(process.env.INIT_CWD ?? ".", process.argv[2]) : project;
const scratch = mkdtempSync(join(tmpdir(), "git-awbs-demo-"));
const clone = join(scratch, "repo");
const env = { ...withoutGitLocation(process.env), AWBS_HOME: join(scratch, "home") };

function git(cwd, ...args) {
  const { status, stdout, stderr } = spawnSync("git", args, {
    cwd,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  if (status !== 0) throw new Error(stderr?.trim() ?? "Git is not on PATH.");
  return stdout;
}

function awbs(args, expectedStatus = 0) {
  console.log(`$ git awbs ${printable(args.map(shellWord).join(" "))}`);
  const { status } = spawnSync(process.execPath, [join(project, "bin/git-awbs"), ...args], {
    cwd: clone,
    env,
    stdio: ["ignore", 1, 1],
  });
  if (status !== expectedStatus) throw new Error(`That exited with ${status}, not ${expectedStatus}.`);
}

function edit(workspace, path) {
  console.log(`  (an agent adds a line to ${printable(join("..", workspace, path))})`);
  appendFileSync(join(scratch, workspace, path), "\n");
}

/** A file, and the top-level directory or file that holds it, for each such place in the repository. */
function findPlaces() {
  const files = git(clone, "ls-tree", "-r", "-z", "HEAD")
    .split("\0")
    .filter((line) => line.startsWith("100"));
  const paths = files
    .map((line) => line.slice(line.indexOf("\t") + 1))
    .filter((path) => !/(^|\/)\.git/.test(path));
  const places = [...new Map(paths.map((file) => [file.split("/")[0], file]))].map(([top, file]) => ({
    top,
    file,
  }));
  const rank = ({ top, file }) =>
    ["src", "test", "docs"].includes(top) ? 0 : top.startsWith(".") ? 3 : top === file ? 2 : 1;
  if (paths.length < 2) throw new Error("The repository needs at least two files.");
  return places.length > 1
    ? places.sort((a, b) => rank(a) - rank(b))
    : paths.map((file) => ({ top: file, file }));
}

const step = (title) => console.log(`\n# ${title}`);
const flag = (name, path) => (path.startsWith("-") ? [`${name}=${path}`] : [name, path]);

try {
  step(`A scratch clone of ${source}`);
  // Hooks must go into the clone, wherever the user's configuration would put them.
  git(
    scratch,
    "clone",
    "--quiet",
    "--no-hardlinks",
    "-c",
    `core.hooksPath=${join(clone, ".git/hooks")}`,
    "-c",
    "maintenance.auto=false",
    source,
    clone,
  );
  const [one, two] = findPlaces();
  git(clone, "checkout", "--quiet", "-B", "demo");
  const hadChain = git(clone, "log", "-1000", "--first-parent", "--format=%ce").includes(OWN_IDENTITY.email);
  awbs(hadChain ? ["init", "--fresh"] : ["init"]);

  step("Two agents get a view each");
  awbs(["view", "create", "--out", "../first", ...flag("--write", one.top), ...flag("--read", two.top)]);
  awbs(["view", "create", "--out", "../second", ...flag("--write", two.top)]);

  step("The first also edits a read-only file, so its work is refused");
  edit("first", one.file);
  edit("first", two.file);
  awbs(["apply", "--workspace", "../first"], 1);

  step("With that edit undone, both land side by side");
  git(join(scratch, "first"), "--literal-pathspecs", "checkout", "--quiet", "--", two.file);
  edit("second", two.file);
  awbs(["apply", "--workspace", "../second", "-m", "Work of the second agent"]);
  awbs(["apply", "--workspace", "../first", "-m", "Work of the first agent"]);

  step("Every step is a signed entry");
  awbs(["log"]);
  awbs(["ledger", "verify"]);
  awbs(["db", "audit"]);
} catch (error) {
  console.error(`The demonstration stopped: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
