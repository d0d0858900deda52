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
  assert.match(workspace.read("AGENTS.override.md"), /^ours\n[^]*changeset collect/);
  assert.ok(workspace.has("git-awbs.codex.toml") && !workspace.has("src/config.toml"));
  const write = repo.db.editWorkspaceFile({
    workspace: workspace.dir,
    path: "AGENTS.override.md",
    oldText: "ours",
    newText: "",
  });
  await refusal("E_SCOPE_VIOLATION", write);
  const { changes } = await repo.db.apply({ workspace: workspace.write({ "AGENTS.md": "better\n" }).dir });
  assert.deepEqual(
    changes.map(({ path }) => path),
    ["AGENTS.md"],
  );
});

test("agents install keeps Claude Code reading AGENTS.md, and keeps Gemini CLI's comments", async (world) => {
  const settings = '{\n  // Mine\n  "ui": { "theme": "Dracula" }\n}\n';
  const repo = await world.database({ ...SAMPLE, "AGENTS.md": "ours\n", ".gemini/settings.json": settings });
  for (const agent of ["claude", "gemini"]) await repo.db.installAgent({ agent });
  assert.match(repo.read("CLAUDE.md"), /^@AGENTS.md\n/);
  assert.match(repo.read("GEMINI.md"), /changeset collect/);
  assert.match(repo.read(".gemini/settings.json"), /\/\/ Mine[^]*"git-awbs": \{\s+"command": "git-awbs"/);
  assert.deepEqual(actions(await repo.db.installAgent({ agent: "gemini" })), ["unchanged", "unchanged"]);
});

test("Codex's entry for our server names the variables that it needs, also after an upgrade", async (world) => {
  const entry = '[mcp_servers.git-awbs]\ncommand = "git-awbs"\nenv_vars = ["AWBS_HOME"]\n';
  const repo = await world.database();
  repo.write({ ".codex/config.toml": `# git-awbs: begin\n${entry}# git-awbs: end\n` });
  await repo.db.installAgent({ agent: "codex" });
  const variables = JSON.parse(/^env_vars = (.*)/m.exec(repo.read(".codex/config.toml"))[1]);
  for (const name of ["AWBS_HOME", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "HTTPS_PROXY", "no_proxy"])
    assert.ok(variables.includes(name), name);
  await repo.write({ ".codex/config.toml": entry }).db.installAgent({ agent: "codex" });
  assert.equal(repo.read(".codex/config.toml"), entry);
});

test("an agent's view reads the project's instructions down to each write path", async (world) => {
  const repo = await world.database({
    "AGENTS.md": "top\n",
    "CLAUDE.md": "See @docs/style.md and @secret/key.txt\n",
    "GEMINI.md": { link: "docs/gemini.md" },
    "docs/style.md": "style\n",
    "docs/gemini.md": "gemini\n",
    ".claude/skills/one/SKILL.md": "skill\n",
    ".codex/config.toml": "",
    ".mcp.json": '{"mcpServers": {"other": {"command": "other"}}}',
    "packages/AGENTS.md": { link: "../secret/plans.md" },
    "packages/CLAUDE.md": "@../secret/plans.md\n",
    "packages/GEMINI.md": "hidden\n",
    "packages/api/AGENTS.md": "api\n",
    "packages/web/AGENTS.md": "web\n",
    "secret/key.txt": "key\n",
    "secret/plans.md": "plans\n",
  });
  const terms = { write: ["packages/api"], hide: ["/packages/GEMINI.md"] };
  const workspace = await repo.view({ ...terms, agent: "claude" });
  assert.deepEqual(workspace.view.scope.read, [
    ".claude/skills",
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    "docs/gemini.md",
    "docs/style.md",
    "packages/AGENTS.md",
    "packages/CLAUDE.md",
  ]);
  assert.deepEqual(Object.keys(JSON.parse(workspace.read(".mcp.json")).mcpServers), ["other", "git-awbs"]);
  workspace.write({ "AGENTS.md": "mine\n", "packages/api/AGENTS.md": "better\n" });
  const { violations } = await repo.db.inspectWorkspace({ workspace: workspace.dir });
  assert.deepEqual(
    violations.map(({ path }) => path),
    ["AGENTS.md"],
  );
  assert.deepEqual((await repo.view(terms)).view.scope.read, []);
  const byPattern = await repo.view({ writeGlob: ["*.md"], agent: "claude" });
  assert.deepEqual(byPattern.view.scope.read, []);
});

test("our instructions go beside the user's personal ones, and do not displace AGENTS.md", async (world) => {
  const repo = await world.database({ ...SAMPLE, "AGENTS.md": "ours\n" });
  const first = await repo.view({ write: ["src"], agent: "claude" });
  assert.deepEqual(first.view.added, [".claude/rules/git-awbs.md", ".mcp.json"]);
  await repo.land({ "CLAUDE.md": "theirs\n" });
  repo.write({ "CLAUDE.local.md": "\ufeffmine\r\n", ".claude/settings.local.json": "{}" });
  const second = await repo.view({ write: ["src"], agent: "claude" });
  assert.match(second.read("CLAUDE.local.md"), /^mine\n[^]*changeset collect/);
  assert.equal(second.read(".claude/settings.local.json"), "{}");
  const hidden = await repo.view({ write: ["src"], hide: ["*.json"], agent: "claude" });
  assert.ok(!hidden.has(".claude/settings.local.json"));
});

test("the hook refuses an edit outside the write scope, and names that scope", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitignore": "dist/\n", "src/up": { link: "../docs" } });
  const workspace = await repo.view({ read: ["docs"], write: ["src"] });
  const hook = (input) =>
    workspace.run("git", ["awbs", "agents", "check-edit"], {
      input: JSON.stringify({ cwd: workspace.path("src"), tool_input: input }),
    });
  for (const path of [
    "new.txt",
    "../dist/out.js",
    "../.claude/settings.local.json",
    world.freshPath("notes"),
  ])
    assert.equal(hook({ file_path: path }).status, 0, path);
  const refused = {
    "docs/guide.md (read-only)": { file_path: "up/guide.md" },
    "lib/c.ipynb (outside the write scope)": { notebook_path: workspace.path("lib/c.ipynb") },
    "b.txt (outside the write scope)": { command: "*** Update File: a.txt\r\n*** Move to: ../b.txt\r\n" },
  };
  for (const [reason, input] of Object.entries(refused)) {
    const { status, stdout, stderr } = hook(input);
    assert.deepEqual([status, stdout], [2, ""]);
    assert.ok(stderr.includes(`may not change ${reason}. Its write scope is src.`), stderr);
  }
  assert.equal(workspace.run("git", ["awbs", "agents", "check-edit"], { input: "nonsense" }).status, 1);
});
