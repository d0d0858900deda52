import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { COMMANDS } from "../../dist/cli/commands/index.js";
import { markdownReference } from "../../scripts/reference.js";
import { PROJECT, which } from "../support/programs.js";
import { test } from "../support/suite.js";

const ESCAPE = "\u001b";

test("the main job, with every answer fitting its schema", (world) => {
  const repo = world.repository();
  assert.equal(repo.ok("init").authority, "ready");
  const { viewId, workspace } = repo.ok(
    "view",
    "create",
    "--out",
    "../ws",
    "--read",
    "docs",
    "--write",
    "src",
    "--write=-odd",
    "--label",
    "007",
  );
  const ws = world.place(workspace).write({ "src/a.txt": "new" });
  assert.equal(ws.ok("status").view.label, "007");
  const { changesetId } = ws.ok("changeset", "collect", "-m", "Subject", "-m", "Body", "--meta", "a=b=c");
  assert.deepEqual(repo.ok("changeset", "inspect", changesetId.slice(0, 6)).metadata, { a: "b=c" });
  assert.equal(repo.ok("changeset", "list").changesets[0].message, "Subject\n\nBody");
  assert.match(repo.ok("changeset", "diff", changesetId).diff, /^\+new$/m);
  assert.equal(repo.ok("view", "list").views[0].workspace, workspace);
  assert.equal(repo.ok("changeset", "apply", "--workspace", "../ws").changesetId, changesetId);
  assert.equal(repo.ok("view", "inspect", viewId).state, "applied");
  assert.equal(repo.ok("log", "--", "src").entries.length, 1);
  assert.equal(repo.ok("ledger", "inspect").entry.type, "apply");
  assert.equal(repo.ok("ledger", "verify").entries, 3);
  assert.equal(repo.ok("db", "checkout").checkout, "updated");
  assert.deepEqual(repo.ok("db", "audit").findings, []);
});

test("wrong usage exits 2, and a refusal or a finding exits 1, each with a hint", async (world) => {
  const repo = await world.database();
  for (const args of [
    "veiw",
    "view",
    "status --bogus",
    "status extra",
    "view revoke",
    "view create --write",
    "view create --write src --mode odd",
    "view create --write src --label a --label b",
    "log -n many",
    "apply",
  ]) {
    const { status, stdout, stderr } = repo.awbs(...args.split(" "));
    assert.deepEqual([status, stdout], [2, ""], args);
    assert.match(stderr, /^error: .*\[E_USAGE\]\nhint: .*\n$/, args);
  }
  assert.equal(repo.json("status", "--bogus").error.code, "E_USAGE");
  const ws = (await repo.view({ read: ["docs"] })).write({ "docs/guide.md": "no" });
  const collected = ws.json("changeset", "collect");
  assert.deepEqual([collected.error.code, collected.status], ["E_SCOPE_VIOLATION", "invalid"]);
  assert.equal(repo.write({ "src/a.txt": "edited" }).awbs("db", "audit").status, 1);
});

test("names and messages stay text, in a terminal and in a commit header", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"], label: `${ESCAPE}[2J` })).write({
    [`src/${ESCAPE}[31m\nfake line`]: "x",
  });
  const env = { GIT_AUTHOR_NAME: "Eve <x>\nawbs-entry 0" };
  const applied = repo.run("git-awbs", ["apply", "--workspace", ws.dir, "-m", `${ESCAPE}]0;title\u0007`], {
    env,
  });
  assert.match(applied.stdout, /A src\/\\u001b\[31m\\nfake line/);
  assert.ok(
    ![applied, repo.awbs("log"), repo.awbs("view", "list", "--all")].some(({ stdout }) =>
      stdout.includes(ESCAPE),
    ),
  );
  assert.doesNotMatch(repo.git("cat-file", "commit", "main"), /^awbs-entry/m);
  repo.git("fsck", "--strict");
});

test.needs(
  "script",
  which("script"),
  "a terminal gets colour unless NO_COLOR is set, and progress after a second",
  async (world) => {
    const repo = await world.database(
      { ".gitattributes": "slow filter=slow\n", slow: "x" },
      { config: { "filter.slow.smudge": "sleep 1.3; cat" } },
    );
    const inTerminal = (command, env) =>
      repo.run("script", ["-qec", command, "/dev/null"], { env: { TERM: "xterm", ...env } }).stdout;
    assert.ok(inTerminal("git awbs status").includes(`${ESCAPE}[32mready`));
    assert.ok(!inTerminal("git awbs status", { NO_COLOR: "1" }).includes(`${ESCAPE}[32m`));
    assert.match(inTerminal("git awbs view create --read ."), /Writing files.*Created/s);
  },
);

test("it works from a Git alias and with --git-dir", async (world) => {
  const repo = await world.database();
  assert.equal(
    JSON.parse(
      world
        .place()
        .git(`--git-dir=${repo.path(".git")}`, `--work-tree=${repo.dir}`, "awbs", "status", "--json"),
    ).chainId,
    repo.chainId,
  );
  assert.deepEqual(
    JSON.parse(repo.at("src").git("-c", "alias.v=awbs view create", "v", "--write", ".", "--json")).scope
      .write,
    ["src"],
  );
});

test("every command has an example and a result schema, and the reference is up to date", (world) => {
  for (const { name, examples } of COMMANDS) {
    assert.ok(examples.length > 0, name);
    // The output of `mcp` is the protocol, in which each tool has its own schema.
    if (name !== "mcp")
      assert.ok(existsSync(join(PROJECT, `schemas/results/${name.replaceAll(" ", "-")}.json`)), name);
  }
  assert.match(world.place().awbs("view", "create", "--help").stdout, /--write .*Examples:/s);
  assert.ok(
    readFileSync(join(PROJECT, "docs/commands.md"), "utf8") === markdownReference(),
    "run `npm run docs`",
  );
});

test("Bash completes commands and options", (world) => {
  const complete = (...words) => {
    const script = `eval "$(git awbs completion)"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _git_awbs; echo "\${COMPREPLY[*]}"`;
    return world
      .place()
      .run("bash", ["-c", script, "-", ...words])
      .stdout.trim();
  };
  assert.equal(complete("git", "awbs", "le"), "ledger");
  assert.equal(complete("git", "awbs", "commit", "--m"), "--message");
  assert.equal(complete("git-awbs", "view", "cr"), "create");
  assert.equal(complete("git", "awbs", "ledger", "verify", "--de"), "--deep");
  assert.equal(complete("git", "awbs", "view", "create", "--mode", ""), "strict lenient review");
  assert.equal(complete("git", "awbs", "view", "create", "--write", ""), "");
});

const GIT_COMPLETION = "/usr/share/bash-completion/completions/git";

test.needs(
  "Git's completion",
  existsSync(GIT_COMPLETION),
  "a word completed through Git ends in a space",
  (world) => {
    const script = `. ${GIT_COMPLETION}; eval "$(git awbs completion)"
    COMP_WORDS=(git awbs vi) COMP_CWORD=2; __git_wrap__git_main; printf '[%s]' "\${COMPREPLY[@]}"`;
    assert.equal(world.place().run("bash", ["-c", script]).stdout, "[view ]");
  },
);

test("a value may be attached to its letter, as in Git", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  repo.ok("apply", "--workspace", ws.dir, "-mFix a=b", "-m", "-more");
  assert.equal(repo.git("log", "-1", "--format=%B"), "Fix a=b\n\n-more\n");
});

test("a deleted current directory is an error like any other", (world) => {
  const gone = world.place().write({ "gone/file": "" }).at("gone");
  const { status, stdout } = gone.run("sh", ["-c", "rm -r ../gone && git awbs status --json"]);
  assert.equal(status, 1);
  assert.match(JSON.parse(stdout).error.message, /directory has been deleted/);
});

test("output that does not fit where it goes is an error", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "line\n".repeat(2000) });
  const { changesetId } = await repo.db.collect({ workspace: ws.dir });
  const diff = (limit, target, flag = "") =>
    repo.run("sh", [
      "-c",
      `trap '' XFSZ; ulimit -f ${limit}; git-awbs changeset diff ${changesetId} ${flag} >${target}`,
    ]);
  for (const { status, stderr } of [diff(100, "/dev/full"), diff(4, "cut"), diff(4, "cut", "--json")]) {
    assert.equal(status, 1);
    assert.match(stderr, /^error: The output is incomplete: E(NOSPC|FBIG).*\n.*\n$/);
  }
  assert.equal(diff(100, "whole").status, 0);
  assert.equal(repo.read("whole"), repo.awbs("changeset", "diff", changesetId).stdout);
});
