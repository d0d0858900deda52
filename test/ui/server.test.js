import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { startPage } from "../support/review-page.js";
import { assertFits } from "../support/schemas.js";
import { test } from "../support/suite.js";

async function propose(repo, files, message, view = {}) {
  const workspace = (await repo.view({ read: ["docs"], write: ["src"], isolation: "file", ...view })).write(
    files,
  );
  return { workspace, ...(await repo.db.collect({ workspace: workspace.dir, message })) };
}

async function post(url, name, secret, options = {}, headers = {}) {
  const sent = request(`${url.origin}/api/${name}`, {
    method: "POST",
    headers: { origin: url.origin, authorization: `Bearer ${secret}`, ...headers },
  });
  const [response] = await once(sent.end(JSON.stringify(options)), "response");
  return { status: response.statusCode, body: JSON.parse(await text(response)) };
}

const tokenOf = (url) => url.hash.slice("#token=".length);
const admit = async (url) => (await post(url, "session", tokenOf(url))).body.session;

test("the server needs its token once, and checks Host and Origin", async (world) => {
  const repo = await world.database();
  const { changesetId, workspace } = await propose(repo, { "src/a.txt": "new\n" });
  assert.equal(workspace.json("ui").error.code, "E_UNAUTHORIZED");
  const { server, url } = await startPage(repo);
  assertFits("results/ui.json", { ok: true, url: url.href });
  assert.equal(url.hostname, "127.0.0.1");
  assert.equal(repo.json("ui", "--port", url.port).error.code, "E_IO");
  assert.equal((await post(url, "session", "wrong")).status, 403);
  const session = await admit(url);
  const statusOf = async (...call) => (await post(url, ...call)).status;
  assert.equal(await statusOf("session", tokenOf(url)), 403);
  assert.equal(await statusOf("status", tokenOf(url)), 403);
  assert.equal(await statusOf("status", session), 200);
  const renamed = `example.invalid:${url.port}`;
  for (const headers of [
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { host: renamed, origin: `http://${renamed}` },
  ])
    assert.equal(await statusOf("apply", session, { changesetId }, headers), 403);
  assert.equal(await statusOf("createView", session, { write: ["."] }), 404);
  assert.equal(await statusOf("apply", session, { changesetId: changesetId.slice(0, 12) }), 400);
  assert.equal(await statusOf("apply", session, { workspace: workspace.dir }), 400);
  assert.equal(repo.trusted("src/a.txt"), "a\n");
  server.kill("SIGINT");
  assert.equal((await server.ended).status, 0);
});

test("during a session the page signs only with the controller token", async (world) => {
  const repo = await world.database();
  const { changesetId } = await propose(repo, { "src/a.txt": "new\n" });
  const controllerToken = "a token for the controller";
  await repo.db.startSession({ recoverySecret: "a long recovery secret", controllerToken });
  world.onDispose(() => repo.db.stopSession({ controllerToken }));
  const apply = async ({ url }) => (await post(url, "apply", await admit(url), { changesetId })).body;
  assert.equal((await apply(await startPage(repo))).error.code, "E_UNAUTHORIZED");
  assert.equal((await apply(await startPage(repo, controllerToken))).checkout, "updated");
});

test("a watch gets each answer once, and again when it has changed", async (world) => {
  const repo = await world.database();
  const { url } = await startPage(repo);
  const session = await admit(url);
  const watch = async (query) => (await post(url, "watch", session, { watched: [query] })).body;
  const update = async (query) => (await watch(query)).updates[0] ?? update(query);
  const query = { name: "listChangesets", options: {} };
  const { hash, answer } = await update(query);
  assert.deepEqual(answer.result.changesets, []);
  assert.deepEqual(await watch({ ...query, hash }), { updates: [null] });
  await propose(repo, { "src/a.txt": "new\n" }, "New");
  assert.equal((await update({ ...query, hash })).answer.result.changesets[0].message, "New");
  assert.equal((await update({ name: "showTask", options: {} })).answer.error.code, "E_USAGE");
  assert.equal((await watch({ name: "run", options: {} })).error.code, "E_NOT_FOUND");
});

test("a repeated action happens once, with paths from the top of the repository", async (world) => {
  const repo = await world.database();
  const { changesetId } = await propose(repo, { "src/a.txt": "new\n" });
  const { url } = await startPage(repo.at("docs"));
  const session = await admit(url);
  const comment = { changesetId, message: "Why?", path: "src/a.txt", line: 1 };
  for (const key of ["first", "first", "second"])
    assert.equal(
      (await post(url, "commentOnChangeset", session, comment, { "idempotency-key": key })).status,
      200,
    );
  const { comments } = await repo.db.inspectChangeset({ changesetId });
  assert.deepEqual(
    comments.map(({ path }) => path),
    ["src/a.txt", "src/a.txt"],
  );
});
