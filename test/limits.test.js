import assert from "node:assert/strict";
import { join } from "node:path";
import { PROJECT } from "./support/programs.js";
import { test } from "./support/suite.js";
import { SAMPLE } from "./support/world.js";

const many = (length) => Array.from({ length }, (_, index) => `item${index}`);

const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=256" } };
const MEBIBYTE = 2 ** 20;

/** Like every run of a program here, it fails if it takes too long. */
const codeOf = (repo, ...args) =>
  JSON.parse(repo.run("git-awbs", [...args, "--json"], SMALL_HEAP).stdout).error?.code;

test("options past their limits are refused within a small heap, and change nothing", async (world) => {
  const repo = await world.database();
  const { dir: workspace } = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new" });
  const { taskId } = await repo.db.openTask({ goal: "Try the limits" });
  const program = join(PROJECT, "test/support/past-limits.js");
  const { status, stderr } = repo.run("node", [program, workspace, taskId], SMALL_HEAP);
  assert.equal(status, 0, stderr);
  assert.equal(codeOf(repo, "summary", "set", "--from", "/dev/zero"), "E_LIMIT");
  assert.equal((await repo.db.status()).entries, 3);
});

test("a changeset whose few trees spell a billion files is refused within a small heap", async (world) => {
  const repo = await world.database();
  const { changesetId, commit } = await repo.db.collect({
    workspace: (await repo.view({ write: ["."] })).dir,
  });
  let entry = `100644 blob ${repo.git("rev-parse", "HEAD:README.md")}`;
  for (let depth = 0; depth < 3; depth++) {
    const input = many(1000)
      .map((name) => `${entry}\t${name}\n`)
      .join("");
    entry = `040000 tree ${repo.run("git", ["mktree"], { input }).stdout.trim()}`;
  }
  const bomb = repo.git(
    "commit-tree",
    entry.slice(-40),
    "-p",
    "HEAD",
    "-m",
    repo.git("log", "-1", "--format=%B", commit),
  );
  repo.rawGit("update-ref", `refs/awbs/changesets/${changesetId}`, bomb);
  assert.equal(codeOf(repo, "apply", changesetId), "E_LIMIT");
  assert.deepEqual(repo.files(), SAMPLE);
});

// These take a while to set up, so only `npm run soak` runs them.
if (process.env.SEEDS) {
  test("a commit, a diff, a list of summaries and an MCP request that are too large", async (world) => {
    const repo = await world.database();
    const ws = (await repo.view({ write: ["src"] })).write({
      "src/a.txt": `${"x".repeat(1023)}\n`.repeat(257 * 1024),
    });
    const { changesetId, commit } = await repo.db.collect({ workspace: ws.dir });
    assert.equal(codeOf(repo, "changeset", "diff", changesetId), "E_LIMIT");

    const huge = repo.git("commit-tree", `${commit}^{tree}`, "-F", ws.path("src/a.txt"));
    repo.rawGit("update-ref", `refs/awbs/changesets/${changesetId}`, huge);
    assert.equal(codeOf(repo, "apply", changesetId), "E_LIMIT");

    const lines = many(500_001).map((path) => `${JSON.stringify({ path, text: "x" })}\n`);
    ws.write({ summaries: lines.join("") });
    assert.equal(codeOf(repo, "summary", "set", "--from", ws.path("summaries")), "E_LIMIT");

    const server = repo.start("git-awbs", ["mcp", "--controller"], SMALL_HEAP);
    server.stdin.on("error", () => undefined).end("x".repeat(65 * MEBIBYTE));
    assert.match((await server.ended).stderr, /E_LIMIT/);
  });
}
