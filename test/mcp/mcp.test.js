import assert from "node:assert/strict";
import { connect, mcp } from "../support/mcp.js";
import { test } from "../support/suite.js";

test("the SDK's client drives a whole cycle through both servers", async (world) => {
  const repo = await world.database();
  const host = await mcp(repo, "--controller");
  await host.call("summary_set", { summaries: [{ path: "docs/guide.md", text: "House style" }] });
  assert.equal((await host.call("summary_get", { path: "docs/guide.md" })).text, "House style");
  assert.equal((await host.call("summary_list")).total, 1);
  const read = (await host.call("query", { terms: ["style"] })).entries.map(({ path }) => path);
  const { taskId } = await host.call("task_open", { goal: "Follow the style" });
  await host.call("task_cite", { taskId, paths: read });
  const { workspace, viewId } = await host.call("view_create", { read, write: ["src"], task: taskId });

  const agent = await mcp(world.place(), "--workspace", workspace);
  assert.deepEqual((await agent.call("status")).contract.scope.read, ["docs/guide.md"]);
  assert.equal((await agent.call("tree")).entries.length, 5);
  assert.deepEqual((await agent.call("search", { query: "house", in: "index" })).matches, [
    { path: "docs/guide.md", text: "House style" },
  ]);
  const { hash } = await agent.call("read", { path: "src/a.txt" });
  await agent.call("edit", { path: "src/a.txt", oldText: "a", newText: "styled", expectedHash: hash });
  await agent.call("write", { path: "src/draft.txt", content: "draft\n" });
  await agent.call("move", { path: "src/draft.txt", to: "src/new/final.txt" });
  await agent.call("delete", { path: "src/b.txt" });
  await agent.refusal("E_SCOPE_VIOLATION", "write", { path: "lib/c.txt", content: "" });
  assert.match((await agent.call("diff")).diff, /^\+styled$/m);
  const { changesetId } = await agent.call("submit", { message: "Style it" });

  assert.equal((await host.call("changeset_list")).changesets[0].changesetId, changesetId);
  assert.equal((await host.call("changeset_inspect", { changesetId })).status, "valid");
  const { diff } = await host.call("changeset_diff", { changesetId, path: "src/new" });
  assert.deepEqual(diff.match(/^[+-]\w+$/gm), ["+draft"]);
  assert.equal((await host.call("apply", { changesetId })).checkout, "updated");
  assert.deepEqual(repo.at("src").files(), { "a.txt": "styled\n", "new/final.txt": "draft\n" });
  assert.equal((await host.call("view_inspect", { viewId })).state, "applied");
  assert.equal((await host.call("log", { path: "src/a.txt" })).entries[0].summary, "Style it");
  await host.call("task_close", { taskId });
  assert.equal((await host.call("task_show", { taskId })).steps.length, 1);
  assert.deepEqual((await host.call("audit")).findings, []);
  assert.equal(
    (await host.call("ledger_verify", { deep: true })).entries,
    (await host.call("status")).entries,
  );

  const changing = ({ tools }) =>
    tools.filter((tool) => !tool.annotations.readOnlyHint).map(({ name }) => name);
  assert.deepEqual(changing(agent), ["delete", "edit", "move", "request_scope", "submit", "write"]);
  assert.ok(host.tools.find(({ name }) => name === "apply").annotations.destructiveHint);
  assert.ok([...host.tools, ...agent.tools].every((tool) => tool.outputSchema && tool.description));
});

test("a long result comes in parts, and the server stays bound to its view", async (world) => {
  const text = '林黛玉 "quoted" \\ 😀\t\u0001'.repeat(3000);
  const repo = await world.database({ "src/long.txt": text, "lib/c.txt": "c\n" });
  const [workspace, other] = [await repo.view({ write: ["src"] }), await repo.view({ write: ["lib"] })];
  const agent = await mcp(workspace.at("src"), "--auto");
  const parts = [await agent.raw("read", { path: "src/long.txt" })];
  for (let cursor; (cursor = parts.at(-1).structuredContent.cursor);)
    parts.push(await agent.raw("read_more", { cursor }));
  const size = (value) => Buffer.byteLength(JSON.stringify(value));
  assert.ok(parts.every((part) => size(part.structuredContent) <= 20_000 && size(part) < 65_536));
  const whole = parts.map(({ structuredContent }) => structuredContent.preview).join("");
  assert.equal(Buffer.byteLength(whole), parts[0].structuredContent.totalBytes);
  const { text: read, ...small } = JSON.parse(whole);
  assert.equal(read, text);
  const { preview: _preview, totalBytes: _total, cursor: _cursor, ...kept } = parts[0].structuredContent;
  assert.deepEqual(kept, small);

  const host = await mcp(repo, "--controller");
  for (let index = 0; index < 100; index++)
    other.write({ [`lib/${String(index).padStart(220, "0")}`]: `${index}` });
  const { changesetId, status, changes, cursor } = await host.call("changeset_collect", {
    workspace: other.dir,
  });
  assert.deepEqual([status, changes, typeof cursor], ["valid", undefined, "string"]);
  assert.equal((await host.call("apply", { changesetId })).commit, repo.git("rev-parse", "HEAD"));

  await agent.refusal("E_NOT_FOUND", "read_more", { cursor: "made:0" });
  await agent.refusal("E_USAGE", "read", { path: "lib/c.txt", workspace: other.dir });
  await agent.refusal("E_USAGE", "read", {});
  await agent.refusal("E_USAGE", "apply", {});
  await repo.db.revokeView({ viewId: workspace.view.viewId });
  await agent.refusal("E_VIEW_REVOKED", "tree");
  await agent.refusal("E_VIEW_REVOKED", "read_more", { cursor: parts[0].structuredContent.cursor });
});

test("the role must be named, and a workspace gets no controller", async (world) => {
  const repo = await world.database();
  const workspace = await repo.view({ write: ["src"] });
  assert.equal(repo.awbs("mcp").status, 2);
  assert.match(workspace.awbs("mcp", "--controller").stderr, /E_UNAUTHORIZED/);
  assert.match(repo.awbs("mcp", "--workspace", "src").stderr, /E_WORKSPACE/);
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "view_list" } };
  const { status, stdout } = repo.run("git-awbs", ["mcp", "--auto"], {
    input: `${JSON.stringify(request)}\n`,
  });
  assert.equal(status, 0);
  assert.equal(JSON.parse(stdout).result.structuredContent.views.length, 1);
});

test("during a session the controller signs only with the token, given as the first line", async (world) => {
  const repo = await world.database();
  const controllerToken = "a token for the controller";
  await repo.db.startSession({ recoverySecret: "a long recovery secret", controllerToken });
  world.onDispose(() => repo.db.stopSession({ controllerToken }));
  await (await mcp(repo, "--controller")).refusal("E_UNAUTHORIZED", "view_create", { write: ["src"] });
  world.env.TOKEN = controllerToken;
  const script = '{ echo "$TOKEN"; cat; } | git-awbs mcp --controller --control-token-stdin';
  assert.ok(
    (await (await connect(repo, ["sh", "-c", script])).call("view_create", { write: ["src"] })).entryHash,
  );
});
