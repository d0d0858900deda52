// What others do, while a run is going, in the directories that it shares with this machine.
import assert from "node:assert/strict";
import { printed, runWell, sandboxTest } from "../../support/running.js";
import { refusal } from "../../support/world.js";

const startRun = (repo, flags, script) =>
  repo.start("git-awbs", ["run", ...flags, "--", "sh", "-ec", script]);

sandboxTest(
  "a hidden file that the user adds to a mounted provided directory does not show",
  async (world) => {
    const repo = await world.database({ ".gitignore": "deps/\n", "src/a.txt": "a\n" });
    repo.write(Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`deps/many/${at}`, "old\n"])));
    repo.write({ "deps/early.key": "secret\n", "deps/deep/kept": "kept\n" });
    const flags = ["--write=src", "--provide=deps", "--hide=*.key"];
    const script = `echo ready; read go; echo new > deps/many/0
    cat deps/deep/kept deps/late.key deps/deep/late.key 2>/dev/null || true; find deps -name '*.key'`;
    const run = startRun(repo, flags, script);
    await printed(run, "ready");
    repo.write({ "deps/late.key": "secret\n", "deps/deep/late.key": "secret\n" });
    run.stdin.end("\n");
    const { status, stdout, stderr } = await run.ended;
    assert.deepEqual([status, stdout, repo.read("deps/many/0")], [0, "ready\nkept\n", "old\n"], stderr);
  },
);

/** Like make, it builds only if the source is younger than the output. */
const BUILD = `[ "$CARGO_TARGET_DIR/out" -nt src/a.txt ] || cat src/a.txt > "$CARGO_TARGET_DIR/out"; cat "$CARGO_TARGET_DIR/out"`;

sandboxTest("runs take turns in a build directory, and neither trusts the other's output", async (world) => {
  const repo = await world.database();
  const { dir } = world.place(world.freshPath("target")).write({ old: "" });
  const flags = ["--write=src", `--allow-write=${dir}`, `--env=CARGO_TARGET_DIR=${dir}`];
  const first = startRun(repo, flags, `echo ready; read go; echo first > src/a.txt; ${BUILD}`);
  await printed(first, "ready");
  let onWait;
  const isWaiting = new Promise((resolve) => (onWait = resolve));
  repo.db = await repo.open({ onProgress: ({ task }) => task.includes(dir) && onWait() });
  const options = { write: ["src"], allowWrite: [dir], env: [`CARGO_TARGET_DIR=${dir}`], keep: true };
  const second = runWell(repo, BUILD, options);
  assert.equal(await Promise.race([isWaiting, second.then(() => "it did not wait")]), undefined);
  await refusal("E_LOCKED", runWell(repo, BUILD, { ...options, signal: AbortSignal.abort() }));
  first.stdin.end("\n");
  const { output, runId } = await second;
  assert.deepEqual([(await first.ended).stdout, output], ["ready\nfirst\n", "a\n"]);

  await runWell(repo, `echo third > src/a.txt; ${BUILD}`, options);
  assert.equal((await runWell(repo, BUILD, { resume: runId })).output, "a\na\n");
});

sandboxTest("runs do not take turns in any other directory", async (world) => {
  const repo = await world.database();
  const { dir } = world.place(world.freshPath("results")).write({ old: "" });
  const first = startRun(repo, ["--write=src", `--allow-write=${dir}`], "echo ready; read go");
  await printed(first, "ready");
  await runWell(repo, "true", { write: ["src"], allowWrite: [dir] });
  first.stdin.end("\n");
  assert.equal((await first.ended).status, 0);
});
