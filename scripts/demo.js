// `npm start [-- REPOSITORY]`: the main job, on a scratch clone with keys of its own. Nothing else is touched.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { printable, shellWord } from "../dist/base/text.js";
import { withoutGitLocation } from "../dist/git/run.js";

const project = fileURLToPath(new URL("..", import.meta.url));
const source = process.argv[2] ? resolve(process.env.INIT_CWD ?? ".", process.argv[2]) : project;
const scratch = mkdtempSync(join(tmpdir(), "git-awbs-demo-"));
const clone = join(scratch, "repo");
const env = { ...withoutGitLocation(process.env), AWBS_HOME: join(scratch, "home") };

/** A small program for the agents to work on, so that the demonstration fits any repository. */
const PROGRAM = {
  "demo/lib/greet.sh": 'greet() { echo "Hello, $1"; }\n',
  "demo/app/README": "Each script here uses ../lib.\n",
  "demo/test.sh":
    'set -e\n. demo/lib/greet.sh\nfor script in $(find demo/app -name "*.sh"); do . "$script"; done\n',
};

function git(cwd, ...args) {
  const { status, stderr } = spawnSync("git", args, { cwd, env, encoding: "utf8" });
  if (status !== 0) throw new Error(stderr?.trim() ?? "Git is not on PATH.");
}

function awbs(words, { command = [], status: expected = 0 } = {}) {
  const args = [...words, ...(command.length > 0 ? ["--", ...command] : [])];
  console.log(`$ git awbs ${printable(args.map(shellWord).join(" "))}`);
  const options = { cwd: clone, env, stdio: ["ignore", 1, 1] };
  const { status } = spawnSync(process.execPath, [join(project, "bin/git-awbs"), ...args], options);
  if (status !== expected) throw new Error(`That exited with ${status}, not ${expected}.`);
}

/** An agent that does `edit`, and then sees the tests pass in its own view. */
const agent = (edit) => ({ command: ["sh", "-c", `${edit} && sh demo/test.sh`] });

const step = (title) => console.log(`\n# ${title}`);

function makeClone() {
  // Hooks must go into the clone, wherever the user's configuration would put them.
  const settings = [`core.hooksPath=${join(clone, ".git/hooks")}`, "maintenance.auto=false"];
  git(
    scratch,
    "clone",
    "--quiet",
    "--no-hardlinks",
    ...settings.flatMap((setting) => ["-c", setting]),
    source,
    clone,
  );
  git(clone, "checkout", "--quiet", "--no-track", "-B", "demo");
  rmSync(join(clone, "demo"), { recursive: true, force: true });
  for (const [path, text] of Object.entries(PROGRAM)) {
    mkdirSync(dirname(join(clone, path)), { recursive: true });
    writeFileSync(join(clone, path), text);
  }
  git(clone, "add", "--force", "--all", "demo");
  const identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.invalid"];
  git(clone, ...identity, "commit", "--quiet", "--no-gpg-sign", "-m", "Add a small program");
}

try {
  step(`A scratch clone of ${source}, with a small program in demo/`);
  makeClone();
  awbs(["init", "--fresh"]);
  awbs(["check", "add", "test"], { command: ["sh", "demo/test.sh"] });

  step("Two agents start from the same commit. One renames a function, and the other calls it");
  const run = (name, label, message) => [
    "run",
    "--read",
    ".",
    "--write",
    `demo/${name}`,
    "--label",
    label,
    "-m",
    message,
  ];
  awbs(
    run("lib", "rename", "Rename greet to welcome"),
    agent("sed -i.old s/greet/welcome/ demo/lib/greet.sh && rm demo/lib/*.old"),
  );
  awbs(run("app", "call", "Greet the world"), agent("echo greet world > demo/app/main.sh"));

  step("Each passed the tests alone. Together they fail, so only the first lands");
  awbs(["apply", "--all"], { status: 1 });

  step("The second agent gets another round, on top of what has landed");
  awbs(["run", "--resume", "call", "--refresh", "--apply"], agent("echo welcome world > demo/app/main.sh"));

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
