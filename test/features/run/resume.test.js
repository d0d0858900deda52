import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/authority.js";
import { printed, runScript, runWell, sandboxTest } from "../../support/running.js";
import { refusal, SAMPLE } from "../../support/world.js";

const SCOPE = { read: ["docs"], write: ["src"] };
const DAY_MS = 24 * 60 * 60 * 1000;
const lastRound = (text) => `echo; echo ROUND; ${text}`;
const outputOf = ({ output }) => output.split("ROUND\n").at(-1);
const keptRuns = (world) => readdirSync(join(world.home, "workspaces")).length;

/** Runs the first command of a hint that starts with `start`, as it is printed. */
function follow(repo, hint, start) {
  const command = hint
    .split("`")
    .find((text) => text.replace(/^git -C \S+/, "git").startsWith(`git awbs ${start}`));
  assert.ok(command, hint);
  return repo.run("sh", ["-c", command]);
}

for (const files of ["copy", "mount"]) {
  sandboxTest(
    `a killed run (${files}) resumes with its edits, output, repository and home`,
    async (world) => {
      const repo = await world.database({ ...SAMPLE, ".gitignore": "*.o\n" });
      const home = world
        .place(world.env.HOME)
        .write({ ".login": "token\n", "p.json": '{"copy": ["~/.login"]}' });
      const first =
        "echo 1 > src/a.txt; rm src/b.txt; git commit -qam Half; echo o > src/a.o; echo talk > ~/chat; echo ready; sleep 600";
      const flags = [`--files=${files}`, "--write=src", "--label=job", "-m", "Do the job", "--env=WORD=kept"];
      const child = repo.start("git-awbs", [
        "run",
        ...flags,
        "--profile",
        home.path("p.json"),
        "--",
        "sh",
        "-c",
        first,
      ]);
      await printed(child, "ready");
      await refusal("E_LOCKED", runScript(repo, "true", { resume: "job" }));
      assert.equal((await repo.db.runLog({ run: "job" })).state, "going");
      child.kill("SIGKILL");
      await child.ended;
      assert.equal((await repo.db.runLog({ run: "job" })).state, "died");

      const [runId] = readdirSync(join(world.home, "homes"));
      await until(() => !existsSync(join(world.home, "homes", runId, "home.lent")), "the copies to go");
      const kept = Object.keys(world.place(join(world.home, "homes")).files());
      assert.deepEqual(
        kept.map((path) => path.split("/").at(-1)),
        ["chat"],
        "a kept home holds no login",
      );
      await runWell(repo, "test ! -e ~/chat", SCOPE);

      const second =
        "ls src; cat src/a.txt ~/chat ~/.login; git log -1 --format=%s; echo $WORD; echo 2 >> src/a.txt";
      const { status, stdout, stderr } = repo.awbs(
        "run",
        "--resume",
        "job",
        "--apply",
        "--",
        "sh",
        "-ec",
        second,
      );
      assert.deepEqual([status, stdout], [0, "a.o\na.txt\n1\ntalk\ntoken\nHalf\nkept\n"], stderr);
      assert.match(stderr, /opened by .*--env WORD\b(?!=)/);
      assert.deepEqual(
        [repo.at("src").files(), repo.git("log", "-1", "--format=%s")],
        [{ "a.txt": "1\n2\n" }, "Do the job"],
      );
      assert.deepEqual([keptRuns(world), readdirSync(join(world.home, "homes"))], [0, []]);
      assert.equal(repo.awbs("run-log", "job").stdout, `ready\n${stdout}`);
      await refusal("E_NOT_FOUND", runScript(repo, "true", { resume: "job" }));
    },
  );

  sandboxTest(`after a conflict, the hint lets the agent (${files}) resolve it`, async (world) => {
    const repo = await world.database();
    const agent =
      "if grep -q '^<<<<<<<' src/a.txt; then echo both > src/a.txt; else echo mine > src/a.txt; fi";
    const { changesetId, runId } = await runWell(repo, agent, { ...SCOPE, files, message: "Mine" });
    await repo.land({ "src/a.txt": "theirs\n", "docs/guide.md": "new\n" });
    const { hint } = await refusal("E_CONFLICT", repo.db.apply({ changesetId }));
    assert.ok(hint.includes(`--resume ${runId.slice(0, 8)} --refresh --merge`), hint);
    const unmerged = await refusal(
      "E_CONFLICT",
      runScript(repo, "true", { resume: changesetId, refresh: true }),
    );
    const { status, stderr } = follow(repo, unmerged.hint, "run");
    assert.equal(status, 0, stderr);
    assert.equal(follow(repo, stderr, "apply").status, 0);
    assert.deepEqual([repo.read("src/a.txt"), repo.git("log", "-1", "--format=%s")], ["both\n", "Mine"]);
    assert.equal(keptRuns(world), 0, "the run ends when its changeset lands");
  });

  sandboxTest(
    `--keep keeps a run (${files}) that landed, and it goes on from the trusted commit`,
    async (world) => {
      const repo = await world.database();
      const options = { ...SCOPE, files, apply: true, keep: true, message: "First" };
      const { viewId } = await runWell(repo, "echo 1 > src/a.txt; echo talk > ~/chat", options);
      await repo.land({ "docs/guide.md": "new\n", "src/a.txt": "later\n" });
      assert.equal((await repo.db.pruneViews()).kept.length, 1);
      const script = lastRound("cat ~/chat docs/guide.md src/a.txt; echo 2 > src/b.txt");
      const again = await runWell(repo, script, { resume: viewId, apply: true });
      assert.deepEqual(
        [outputOf(again), repo.git("log", "-1", "--format=%s")],
        ["talk\nnew\nlater\n", "Modify src/b.txt"],
      );
      repo.ok("run", "--resume", again.viewId, "--discard");
      assert.deepEqual([keptRuns(world), readdirSync(join(world.home, "homes"))], [0, []]);
    },
  );

  sandboxTest(
    `links that a round (${files}) leaves at mount points open nothing to the next`,
    async (world) => {
      const repo = await world.database({ ...SAMPLE, "src/deep/fixed/f.txt": "f\n" });
      const home = world
        .place(world.env.HOME)
        .write({ "private/fixed/key": "secret\n", ".tool/rules/r": "r\n" });
      const plant = `mv src/deep src/moved && ln -s ${home.path("private")} src/deep; mv ~/.tool ~/old && ln -s /oldroot${home.path("private")} ~/.tool; exit 1`;
      const options = {
        write: ["src"],
        read: ["src/deep/fixed"],
        allowRead: [home.path(".tool/rules")],
        files,
      };
      const { runId } = await runScript(repo, `set +e; ${plant}`, options);
      const { output } = await runWell(
        repo,
        lastRound("cat ~/.tool/rules/r; ! cat src/deep/fixed/key 2>/dev/null"),
        { resume: runId },
      );
      assert.deepEqual([outputOf({ output }), home.has("private/rules")], ["r\n", false]);
    },
  );
}

sandboxTest("a rejected run resumes, and only one of two at once", async (world) => {
  const repo = await world.database();
  const { changesetId } = await runWell(repo, "echo 1 > src/a.txt", SCOPE);
  await repo.db.rejectChangeset({ changesetId });
  assert.match(repo.awbs("run", "--resume", changesetId, "--", "true").stderr, /has been rejected/);
  const resume = () =>
    runScript(repo, "sleep 1; echo 2 >> src/a.txt", { resume: changesetId.slice(0, 10), apply: true });
  const outcomes = await Promise.allSettled([resume(), resume()]);
  assert.deepEqual(
    outcomes.flatMap(({ reason }) => reason?.code ?? []),
    ["E_LOCKED"],
  );
  assert.equal(repo.read("src/a.txt"), "1\n2\n");
});

sandboxTest("a resumed run takes new options, but keeps its view", async (world) => {
  const repo = await world.database();
  const { runId: resume } = await runScript(repo, "exit 3", { ...SCOPE, env: ["WORD=old"], label: "same" });
  const script = lastRound("echo $WORD; echo 1 >> src/a.txt");
  assert.equal(outputOf(await runWell(repo, script, { ...SCOPE, resume, env: ["WORD=new"] })), "new\n");
  await refusal("E_USAGE", runScript(repo, "true", { resume, mode: "lenient" }));
  await refusal("E_USAGE", runScript(repo, "true", { ...SCOPE, refresh: true }));
  await refusal("E_USAGE", repo.db.run(SCOPE));
  await runScript(repo, "exit 3", { ...SCOPE, label: "same" });
  await refusal("E_AMBIGUOUS_ID", runScript(repo, "true", { resume: "same" }));
  assert.equal((await repo.db.run({ resume, dryRun: true })).run, null);
  const once = { resume, apply: true, operationId: "second" };
  const [landed, repeated] = [await repo.db.run(once), await repo.db.run(once)];
  assert.deepEqual(
    [repeated.replayed, repeated.commit, repo.read("src/a.txt")],
    [true, landed.commit, "a\n1\n1\n"],
  );
});

sandboxTest("a kept run expires into the trash, and --discard keeps only the changeset", async (world) => {
  let days = 0;
  const clock = () => new Date(Date.now() + days * DAY_MS);
  const repo = await world.database({ ...SAMPLE, ".gitignore": "*.o\n" }, { clock });
  const script = "echo 1 > src/a.txt; echo object > src/a.o; echo talk > ~/chat";
  const discarded = await runWell(repo, script, { ...SCOPE, discard: true });
  assert.deepEqual([discarded.kept, discarded.trash, keptRuns(world)], [null, null, 0]);
  const { changesetId } = await runWell(repo, script, SCOPE);
  for (days of [6, 8]) {
    await runWell(repo, "true", SCOPE);
    assert.equal(keptRuns(world), days < 7 ? 1 : 0);
  }
  assert.deepEqual(Object.values(repo.at(".git/awbs/trash").files()).sort(), ["object\n", "talk\n"]);
  assert.match(
    (await refusal("E_NOT_FOUND", runScript(repo, "true", { resume: changesetId }))).hint,
    /--from/,
  );
  assert.ok((await repo.db.apply({ changesetId })).commit);
});

sandboxTest("a view's newer changeset inherits the message of the older", async (world) => {
  const repo = await world.database();
  const view = (await repo.view(SCOPE)).write({ "src/a.txt": "1\n" });
  await repo.db.collect({ workspace: view.dir, message: "Change a" });
  view.write({ "src/a.txt": "2\n" });
  assert.equal((await repo.db.collect({ workspace: view.dir })).message, "Change a");
  await repo.db.apply({ workspace: view.dir, refresh: true });
  view.write({ "src/a.txt": "3\n" });
  assert.equal((await repo.db.collect({ workspace: view.dir })).message, null);
});

sandboxTest("run-log follows a run to its end, and pages its output", async (world) => {
  const repo = await world.database();
  const script = "echo ready; read word; yes 字 | head -n 20000; echo $word";
  const child = repo.start("git-awbs", ["run", "--write=src", "--label=slow", "--", "sh", "-c", script]);
  await printed(child, "ready");
  const follower = repo.start("git-awbs", ["run-log", "slow", "--follow"]);
  await printed(follower, "ready");
  child.stdin.end("done\n");
  await Promise.all([child.ended, follower.ended]);
  const whole = `ready\n${"字\n".repeat(20_000)}done\n`;
  assert.equal(repo.awbs("run-log", "slow").stdout.length, whole.length);
  assert.match((await follower.ended).stdout, /done\n$/);
  const first = repo.ok("run-log", "slow");
  const rest = await repo.db.runLog({ run: "slow", offset: first.nextOffset });
  assert.deepEqual(
    [first.output + rest.output, first.hasMore, rest.hasMore, rest.exitStatus],
    [whole, true, false, 0],
  );
});

sandboxTest("--expect binds the landing too, and the hint lands the work", async (world) => {
  const repo = await world.database();
  const args = [
    "run",
    "--write=src",
    "--apply",
    "--expect=main",
    "--",
    "sh",
    "-c",
    "echo 1 > src/a.txt; echo ready; read go",
  ];
  const child = repo.start("git-awbs", args);
  await printed(child, "ready");
  await repo.land({ "lib/c.txt": "moved on\n" });
  child.stdin.end("go\n");
  const { status, stderr } = await child.ended;
  assert.deepEqual([status, repo.trusted("src/a.txt")], [1, "a\n"]);
  assert.equal(follow(repo, stderr, "apply").status, 0);
  assert.equal(repo.trusted("src/a.txt"), "1\n");
});

sandboxTest("after a generator's git init, the hint lands its files", async (world) => {
  const repo = await world.database();
  const generator = "git init -q src/app; echo main > src/app/main.js";
  const { hint, details } = await refusal(
    "E_SCOPE_VIOLATION",
    runScript(repo, generator, { ...SCOPE, apply: true }),
  );
  assert.ok(hint.includes(details.kept.workspace), hint);
  assert.equal(follow(repo, hint, "run").status, 0);
  assert.equal(repo.read("src/app/main.js"), "main\n");
});

sandboxTest("on a full disk the error names the workspace, and its hint saves the work", async (world) => {
  const repo = await world.database();
  const small = world.place().write({ "small/keep": "" }).path("small");
  const script = `mount -t tmpfs -o size=4m tmpfs ${small} && cp -a ${repo.dir} ${small}/repo && cd ${small}/repo
    git awbs run --write src --apply -m Work -- sh -c 'echo w > src/w; head -c 6000000 /dev/zero' >/dev/null 2>${world.root}/error
    rm .git/awbs/runs/*.log
    eval "$(grep -o 'git awbs changeset collect[^\`]*' ${world.root}/error) --json"`;
  const { message, changes } = JSON.parse(repo.run("unshare", ["-Urm", "sh", "-c", script]).stdout);
  assert.match(world.place().read("error"), /The work is in the run's workspace.*Free some disk space/);
  assert.deepEqual([message, changes[0].path], ["Work", "src/w"]);
});

sandboxTest("after a violation, the hint widens the view and lands the work", async (world) => {
  const repo = await world.database();
  const script = "echo 1 > src/a.txt; echo 3 > notes";
  const { hint } = await refusal(
    "E_SCOPE_VIOLATION",
    runScript(repo, script, { ...SCOPE, files: "mount", apply: true }),
  );
  for (const step of ["view grant", "run"]) assert.equal(follow(repo, hint, step).status, 0, hint);
  assert.deepEqual([repo.read("src/a.txt"), repo.read("notes")], ["1\n", "3\n"]);
});

sandboxTest("hints that name paths work as printed in a subdirectory", async (world) => {
  const repo = await world.database();
  const below = repo.at("src");
  const errorOf = (flags, script) =>
    below.run("git", ["awbs", "run", "--write", ".", ...flags, "--", "sh", "-c", script]).stderr;
  const takeSteps = (hint, ...steps) => {
    for (const step of steps) assert.equal(follow(below, hint, step).status, 0, hint);
  };
  takeSteps(errorOf([], "echo 1 > a.txt; echo 2 > ../notes"), "view grant", "run");
  takeSteps(errorOf(["--apply"], "git init -q inner; echo 3 > inner/file"), "run");

  const db = await below.open();
  const { changesetId } = await runWell({ db }, "echo 4 > draft", { write: ["."] });
  await runWell({ db }, "echo 5 > b.txt", { write: ["."], apply: true });
  takeSteps((await refusal("E_CONFLICT", db.apply({ changesetId, map: ["draft=final"] }))).hint, "apply");
  assert.deepEqual(
    ["notes", "src/inner/file", "src/final"].map((path) => repo.read(path)),
    ["2\n", "3\n", "4\n"],
  );
});

sandboxTest(
  "a run that only asks for more scope is kept, and a map outlasts a round without --apply",
  async (world) => {
    const repo = await world.database();
    const options = { ...SCOPE, apply: true, map: ["src/draft=book/one"] };
    const asking = await runWell(repo, "git awbs view request --write lib --reason needed", SCOPE);
    assert.ok(asking.kept);
    const { runId: resume } = await runScript(repo, "echo 1 > src/draft; false", options);
    await runWell(repo, "echo 2 >> src/draft", { resume });
    await refusal("E_USAGE", runScript({ db: await repo.at("src").open() }, "true", { resume, apply: true }));
    await runWell(repo, "true", { resume, apply: true });
    assert.equal(repo.read("book/one"), "1\n2\n");
  },
);
