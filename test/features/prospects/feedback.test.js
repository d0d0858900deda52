import assert from "node:assert/strict";
import { which } from "../../support/programs.js";
import { test } from "../../support/suite.js";

const sandboxed = (name, body) => test.needs("bwrap", which("bwrap"), name, body);
const PRINT = ["--", "sh", "-c", 'cat "$AWBS_FEEDBACK"'];

sandboxed(
  "a resumed run reads the comments, the rejection, the violations and the conflicts",
  async (world) => {
    const repo = await world.database();
    const edit = 'echo mine > src/a.txt; echo stray > stray.txt; test -z "$AWBS_FEEDBACK"';
    const first = repo.ok(
      "run",
      "--write",
      "src",
      "--mode",
      "lenient",
      "--label",
      "first",
      "--",
      "sh",
      "-c",
      edit,
    );
    const { changesetId } = first;
    await repo.db.commentOnChangeset({
      changesetId,
      path: "src/a.txt",
      line: 1,
      message: "Shorter,\n# please",
    });
    await repo.db.commentOnChangeset({ changesetId, path: "lib/c.txt", message: "Outside the view" });
    await repo.land({ "src/b.txt": "theirs\n", "lib/c.txt": "theirs\n" });

    const told = repo.awbs("run", "--resume", "first", ...PRINT).stdout;
    assert.match(told, /Tester wrote on `src\/a.txt`, line 1:\n\n> Shorter,\n> # please/);
    assert.match(told, /## Changes that cannot land\n\n- `stray.txt`/);
    assert.match(told, /## Conflicts with what has landed\n\n- `src\/b.txt`/);
    assert.doesNotMatch(told, /lib\/c|Outside the view/);

    await repo.db.rejectChangeset({ changesetId, reason: "Wrong approach.\nTry again." });
    const rejected = repo.awbs("run", "--resume", "first", ...PRINT).stdout;
    assert.match(rejected, /It was rejected:\n\n> Wrong approach.\n> Try again./);
    assert.equal((await repo.db.inspectWorkspace({ workspace: first.kept.workspace })).feedback, rejected);
  },
);

sandboxed("a failed check is feedback, and a landing ends the feedback", async (world) => {
  const repo = await world.database();
  repo.ok("check", "add", "tidy", "--", "sh", "-c", "! grep -r untidy src");
  const run = ["run", "--read", ".", "--write", "src", "--label", "work", "--keep", "--apply"];
  assert.equal(repo.json(...run, "--", "sh", "-c", "echo untidy > src/a.txt").error.code, "E_CHECK_FAILED");
  assert.match(repo.awbs("run", "--resume", "work", ...PRINT).stdout, /"tidy" failed[^]*src\/a.txt:untidy/);
  repo.ok("run", "--resume", "work", "--apply", "--", "sh", "-c", "echo neat > src/a.txt");
  assert.match(repo.awbs("run", "--resume", "work", ...PRINT).stdout, /There is none/);
});

sandboxed("the lists say who does what", async (world) => {
  const repo = await world.database();
  const { taskId } = await repo.db.openTask({ goal: "A goal" });
  const failing = ["--", "sh", "-c", "echo x > src/a.txt; exit 3"];
  const failed = repo.json(
    "run",
    "--write",
    "src",
    "--task",
    taskId,
    "--step",
    "one",
    "--label",
    "parser",
    ...failing,
  );
  repo.ok("run", "--write", "lib", "--keep", "--apply", "-m", "Kept", "--", "sh", "-c", "echo x > lib/c.txt");
  const going = repo.start("git", [
    "awbs",
    "run",
    "--write",
    "docs",
    "-m",
    "Slow",
    "--",
    "sh",
    "-c",
    "echo up; sleep 100",
  ]);
  await new Promise((resolve) => going.stdout.once("data", resolve));

  const rows = () =>
    repo.ok("view", "list").views.map(({ state, run, message }) => [state, run.state, message]);
  assert.deepEqual(rows(), [
    ["open", "ended", null],
    ["applied", "ended", "Kept"],
    ["open", "going", "Slow"],
  ]);
  process.kill(-going.pid, "SIGKILL");
  await going.ended;
  assert.deepEqual(rows()[2], ["open", "died", "Slow"]);
  const id = failed.changesetId.slice(0, 12);
  assert.match(
    repo.awbs("view", "list").stdout,
    new RegExp(`ended \\(3\\) .* ${id} +src +parser \\(task \\w+.*: one\\)`),
  );
  assert.match(repo.awbs("changeset", "list").stdout, new RegExp(`${id} .* parser`));
  repo.ok("changeset", "reject", id);
  assert.match(repo.awbs("view", "list").stdout, / rejected +src +parser/);
});

sandboxed(
  "a run that starts from a changeset also reads the reviews of the rounds before it",
  async (world) => {
    const repo = await world.database();
    const round = (text, ...flags) =>
      repo.ok("run", ...flags, "--", "sh", "-c", `echo ${text} > src/a.txt`).changesetId;
    const rounds = [
      round(1, "--write=src", "--label=job"),
      round(2, "--resume=job"),
      round(3, "--resume=job"),
    ];
    for (const [index, changesetId] of rounds.entries())
      repo.ok("changeset", "comment", changesetId, "-m", `Remark ${index + 1}`);
    const { stdout } = repo.awbs("run", "--from", rounds[1], "--write=src", ...PRINT);
    assert.deepEqual(stdout.match(/Remark \d/g), ["Remark 2", "Remark 1"]);
  },
);
