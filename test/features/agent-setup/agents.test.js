import assert from "node:assert/strict";
import { connect } from "../../support/mcp.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const actions = ({ files }) => files.map(({ action }) => action);

test("agents install merges with what is there, and is safe to repeat", async (world) => {
  const notes = "\ufeff# Ours\r\n\r\nKeep this.\r\n";
  const repo = await world.database({
    ...SAMPLE,
    "AGENTS.md": notes,
    "CLAUDE.md": { link: "AGENTS.md" },
    ".mcp.json": '\ufeff{\r\n\t"mcpServers": { "other": { "command": "other" } }\r\n}',
    ".codex/config.toml": 'model = "any"\n',
  });
  assert.deepEqual(actions(await repo.db.installAgent({ agent: "claude", dryRun: true })), [
    "updated",
    "updated",
  ]);
  assert.equal(repo.read("AGENTS.md"), notes);
  assert.deepEqual(actions(repo.at("src").ok("agents", "install", "claude")), ["updated", "updated"]);
  assert.deepEqual(actions(await repo.db.installAgent({ agent: "codex" })), ["unchanged", "updated"]);
  const installed = repo.files();
  assert.deepEqual(installed["CLAUDE.md"], { link: "AGENTS.md" });
  assert.ok(installed["AGENTS.md"].startsWith(notes));
  assert.doesNotMatch(installed["AGENTS.md"], /[^\r]\n/);
  assert.deepEqual(Object.keys(JSON.parse(installed[".mcp.json"].slice(1)).mcpServers), [
    "other",
    "git-awbs",
  ]);
  assert.match(
    installed[".codex/config.toml"],
    /^model = "any"\n[^]*^\[mcp_servers.git-awbs\]\ncommand = "git-awbs"$/m,
  );
  repo.write({ "AGENTS.md": installed["AGENTS.md"].replace("changeset collect", "outdated words") });
  for (const agent of ["claude", "codex", "generic"]) await repo.db.installAgent({ agent });
  assert.deepEqual(repo.files(), installed);
});

test("a file that cannot be merged is named, and nothing is written", async (world) => {
  const repo = await world.database();
  const cases = [
    { ".mcp.json": "{ broken" },
    { ".mcp.json": "[]" },
    { ".mcp.json": { link: world.place().write({ elsewhere: "{}" }).path("elsewhere") } },
    { ".mcp.json": null, "CLAUDE.md": "<!-- git-awbs: begin -->\nMine, with the end marker lost.\n" },
    { "CLAUDE.md": Buffer.from("\ufeffMine", "utf16le") },
  ];
  for (const files of cases) {
    const before = repo.write(files).files();
    const { message } = await refusal("E_USAGE", repo.db.installAgent({ agent: "claude" }));
    assert.ok(message.startsWith(Object.keys(files).at(-1)), message);
    assert.deepEqual(repo.files(), before);
  }
});

test("a workspace's agent files start its server, and are never collected", async (world) => {
  const repo = await world.database();
  const workspace = await repo.view({ write: ["src"], agent: "claude" });
  assert.match(workspace.read("CLAUDE.md"), /changeset collect/);
  assert.equal(workspace.git("status", "--porcelain"), "");
  const { command, args } = JSON.parse(workspace.read(".mcp.json")).mcpServers["git-awbs"];
  const { status, changes } = await (await connect(workspace, [command, ...args])).call("submit");
  assert.deepEqual([status, changes], ["valid", []]);
});

test("the project's own agent files stay its own, and edits to them land", async (world) => {
  const repo = await world.database({ ...SAMPLE, "AGENTS.md": "ours\n", ".codex": { link: "src" } });
  const workspace = await repo.view({ write: ["."], agent: "codex" });
  assert.equal(workspace.read("AGENTS.md"), "ours\n");
  assert.match(workspace.read("AGENTS.override.md"), /^Read AGENTS.md first/);
  assert.ok(workspace.has("git-awbs.codex.toml") && !workspace.has("src/config.toml"));
  const write = repo.db.editWorkspaceFile({
    workspace: workspace.dir,
    path: "AGENTS.override.md",
    oldText: "Read AGENTS",
    newText: "",
  });
  await refusal("E_SCOPE_VIOLATION", write);
  const { changes } = await repo.db.apply({ workspace: workspace.write({ "AGENTS.md": "better\n" }).dir });
  assert.deepEqual(
    changes.map(({ path }) => path),
    ["AGENTS.md"],
  );
});
