import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { truncateSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { optionsSchemas } from "../../dist/format/generated/options.js";
import { Channel, FRAME } from "../../dist/rpc/channel.js";
import { PIPE } from "../../dist/rpc/view-protocol.js";
import { serveView } from "../../dist/rpc/view-server.js";
import { tasksAfterView } from "../../dist/rules/tasks.js";
import { PROJECT } from "../support/programs.js";
import { startPage } from "../support/review-page.js";
import { test } from "../support/suite.js";
import { refusal, SAMPLE } from "../support/world.js";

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

test("every text and list in an option has a limit, but for those that the system bounds", () => {
  const isOfFixedLength = (pattern = "*") => !/[*+]/.test(pattern);
  const unbounded = (schema, name) => [
    ...(schema.type === "string" && !(schema.maxLength || schema.enum || isOfFixedLength(schema.pattern))
      ? [name]
      : []),
    ...(schema.type === "array" && !schema.maxItems ? [`${name}[]`] : []),
    ...(schema.items ? unbounded(schema.items, name) : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => unbounded(inner, `${name}.${key}`)),
  ];
  const found = Object.entries(optionsSchemas).flatMap(([name, schema]) => unbounded(schema, name));
  const ofSystem =
    /^(HooksCheckOptions\.(arguments|update)|RunOptions\.command|AuthorityServeOptions\.socketMode)\b/;
  assert.deepEqual(
    found.filter((name) => !ofSystem.test(name)),
    [],
  );
});

test("a line in a view's pipe that is too long is dropped, and the next call is answered", async (world) => {
  const served = world.place(world.freshPath("served")).write({ kept: "" });
  served.run("mkfifo", [PIPE]);
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  world.onDispose(await serveView(served.dir, async (call) => ({ result: { call: answer(call) } })));
  const lineOf = (words) => JSON.stringify({ id: randomUUID(), words });
  const short = lineOf("é");
  await appendFile(served.path(PIPE), `${lineOf("x".repeat(MEBIBYTE))}\n${short}\n`);
  assert.equal((await answered).slice(0, 100), short);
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

test("a policy file past 256 MiB is refused unread", async (world) => {
  const repo = await world.database();
  const file = world.place().write({ "policy.json": "{}" }).path("policy.json");
  truncateSync(file, 256 * MEBIBYTE + 1);
  assert.equal(codeOf(repo, "policy", "set", "--from", file), "E_LIMIT");
  assert.equal((await repo.db.status()).entries, 1);
});

test("a task takes 10,000 citations, and no more", async (world) => {
  const paths = many(10_000);
  const repo = world.repository();
  const blob = repo.git("rev-parse", "HEAD:README.md");
  const input = paths.map((name) => `100644 blob ${blob}\t${name}\n`).join("");
  const tree = repo.run("git", ["mktree"], { input }).stdout.trim();
  // They are only in the history, which spares writing them out.
  const commit = repo.git("commit-tree", tree, "-m", "Many files");
  repo.git("reset", "--soft", repo.git("commit-tree", "HEAD^{tree}", "-p", commit, "-m", "Few files"));
  await world.initialise(repo);
  const { taskId } = await repo.db.openTask({ goal: "Cite everything" });
  assert.equal((await repo.db.citeTask({ taskId, paths, commit })).citations.length, 10_000);
  await refusal("E_LIMIT", repo.db.citeTask({ taskId, paths: ["README.md"] }));
  assert.equal((await repo.db.status()).entries, 3);
});

// Each real step is a view and a ledger entry, so the rule gets a task that is nearly full.
test("a task takes 10,000 steps, and no more, and a full one can still refresh them", async () => {
  const taskId = "a-task";
  const task = { taskId, steps: many(9999).map((viewId) => ({ viewId })), citations: [] };
  const stateOf = (stored) => ({ get: async () => structuredClone(stored) });
  const [full] = await tasksAfterView(stateOf(task), { viewId: "last", task: { taskId } });
  assert.equal(full.steps.length, 10_000);
  await refusal("E_LIMIT", tasksAfterView(stateOf(full), { viewId: "extra", task: { taskId } }));
  const successor = { viewId: "refreshed", task: { taskId }, predecessor: "last" };
  const [{ steps }] = await tasksAfterView(stateOf(full), successor, "last");
  assert.deepEqual([steps.length, steps.at(-1).viewId], [10_000, "refreshed"]);
});

test("the review page takes a request of 2 MiB, and no more", async (world) => {
  const { url } = await startPage(await world.database());
  const post = async (name, secret, size) => {
    const headers = { origin: url.origin, authorization: `Bearer ${secret}` };
    const sent = request(`${url.origin}/api/${name}`, { method: "POST", headers });
    const [response] = await once(sent.end("{}".padEnd(size)), "response");
    return { status: response.statusCode, body: await json(response) };
  };
  const { session } = (await post("session", url.hash.slice("#token=".length), 2)).body;
  const { status, body } = await post("status", session, 2 * MEBIBYTE + 1);
  assert.deepEqual([status, body.error.code], [413, "E_LIMIT"]);
  assert.equal((await post("status", session, 2 * MEBIBYTE)).status, 200);
});

// A transfer declares no size, so the reader is handed one buffer over and over.
test("a transfer may be 64 GiB, and no more", async () => {
  const payload = Buffer.alloc(MEBIBYTE);
  const receive = async (frames) => {
    const read = async () => ({ kind: frames-- > 0 ? FRAME.data : FRAME.end, payload });
    let bytes = 0;
    for await (const chunk of Channel.prototype.readData.call({ read })) bytes += chunk.length;
    return bytes;
  };
  assert.equal(await receive(64 * 1024), 64 * 1024 * MEBIBYTE);
  await refusal("E_LIMIT", receive(64 * 1024 + 1));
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
