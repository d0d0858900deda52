import assert from "node:assert/strict";
import { chmodSync, renameSync } from "node:fs";
import { createInterface } from "node:readline";
import { test } from "../support/suite.js";
import { claude, CLIENTS, codex, gemini } from "./support/clients.js";
import { openDesk } from "./support/desk.js";

const GUARD = "#!/bin/sh\n. ~/dotfiles/hooks/words.sh\necho $REFUSAL >&2\nexit 2\n";
const SKILL = "---\nname: tidy-desk\ndescription: The user's skill.\n---\nTidy up.\n";
const guard = (matcher) => [{ matcher, hooks: [{ type: "command", command: "~/dotfiles/hooks/guard.sh" }] }];

/** What the user does with /hooks in Codex, which alone knows the key and the hash. */
async function trustCodexHooks(repo, directory) {
  const server = repo.start("codex", ["app-server"]);
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "tests", version: "1" } } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === 1) send({ id: 2, method: "hooks/list", params: {} });
    if (id !== 2) continue;
    const [{ key, currentHash }] = result.data[0].hooks;
    const trust = `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
    directory.write({ "config.toml": directory.read("config.toml") + trust });
    return server.stdin.end();
  }
}

const GUARDED = [
  [claude, "CLAUDE_CONFIG_DIR", (model) => claude.settings(model, { hooks: { PreToolUse: guard("Bash") } })],
  [codex, "CODEX_HOME", () => ({ "hooks.json": JSON.stringify({ hooks: { PreToolUse: guard("Bash") } }) })],
  [
    gemini,
    "GEMINI_CLI_HOME",
    (model) => gemini.settings(model, { hooks: { BeforeTool: guard("run_shell_command") } }),
  ],
];

for (const [client, variable, settingsWithGuard] of GUARDED) {
  for (const how of ["is a link", "has been moved"]) {
    test(`${client.program} keeps its hooks and skills where its directory ${how}`, async (world) => {
      const { model, home, settings, repo, run } = await openDesk(world, client);
      home.write({
        "dotfiles/hooks/guard.sh": GUARD,
        "dotfiles/hooks/words.sh": "REFUSAL=stopped-by-guard\n",
        "dotfiles/skill/SKILL.md": SKILL,
      });
      chmodSync(home.path("dotfiles/hooks/guard.sh"), 0o755);
      settings.write({ ...settingsWithGuard(model), "skills/tidy-desk": { link: "../../skill" } });
      const real = home.at("dotfiles", client.directory);
      renameSync(settings.dir, real.dir);
      if (how === "is a link") home.write({ [client.directory]: { link: real.dir } });
      else world.env[variable] = client === gemini ? home.path("dotfiles") : real.dir;
      if (client === codex) await trustCodexHooks(repo, real);

      const script = model.script(
        client.shell("echo ran > src/ran"),
        client.create(repo.path("outside"), "x\n"),
      );
      const { stderr } = await run(["--write", "src"], client.command(script.prompt));
      assert.doesNotMatch(stderr, /Read-only file system|^warning: /m);
      assert.match(script.results[0], /stopped-by-guard/);
      assert.match(script.results[1], /Its write scope is src/);
      assert.match(script.request, /tidy-desk/);
    });
  }
}

test("claude keeps the user's rules, and the project's hooks and personal settings", async (world) => {
  const refuse = (matcher, words) =>
    JSON.stringify({
      hooks: {
        PreToolUse: [{ matcher, hooks: [{ type: "command", command: `echo ${words} >&2; exit 2` }] }],
      },
    });
  const { model, settings, repo, run } = await openDesk(world, claude, {
    ".claude/settings.json": refuse("Bash", "by-project"),
    "AGENTS.md": "The project's rule.\n",
  });
  settings.write({
    "rules/mine.md": "The user's rule.\n",
    "CLAUDE.md": "@~/more.md\n",
    "../more.md": "An import.\n",
  });
  repo.write({ ".claude/settings.local.json": refuse("Read", "by-user") });
  const script = model.script(claude.shell("true"), claude.read(repo.path("src/a.txt")));
  await run(["--write", "src"], claude.command(script.prompt));
  assert.match(script.results.join(), /by-project[^]*by-user/);
  for (const text of ["The project's rule.", "The user's rule.", "An import."])
    assert.ok(script.request.includes(text), text);
});

test("claude runs the hooks of its plugins, which may keep data", async (world) => {
  const { model, home, repo, run } = await openDesk(world, claude);
  const command = 'date > "$CLAUDE_PLUGIN_DATA/log" && echo by-plugin >&2; exit 2';
  home.at("market").write({
    ".claude-plugin/marketplace.json": JSON.stringify({
      name: "mine",
      owner: { name: "Tester" },
      plugins: [{ name: "guard", source: "./guard" }],
    }),
    "guard/.claude-plugin/plugin.json": '{"name": "guard"}',
    "guard/hooks/hooks.json": JSON.stringify({
      hooks: { PreToolUse: [{ hooks: [{ type: "command", command }] }] },
    }),
  });
  for (const words of [
    ["marketplace", "add", home.path("market")],
    ["install", "guard@mine"],
  ])
    assert.equal(repo.run("claude", ["plugin", ...words]).status, 0);
  const script = model.script(claude.shell("true"));
  await run(["--write", "src"], claude.command(script.prompt));
  assert.match(script.results[0], /\]: by-plugin/);
});

test("claude's own sandbox works, and its mount points are not taken for work", async (world) => {
  const { model, settings, repo, run } = await openDesk(world, claude);
  settings.write(claude.settings(model, { sandbox: { enabled: true } }));
  const script = model.script(claude.shell("echo work > src/a.txt; touch ~/outside; git awbs status"));
  await run(["--write", "src", "--apply"], claude.command(script.prompt));
  assert.match(script.results[0], /Read-only file system[^]*M src\/a.txt/);
  assert.doesNotMatch(script.results[0], /Violations/);
  assert.equal(repo.trusted("src/a.txt"), "work\n");
});

test("codex uses a named configuration, and reaches the endpoint that it names", async (world) => {
  const { model, settings, run } = await openDesk(world, codex);
  const { "config.toml": named } = codex.settings(model, { top: 'model_instructions_file = "~/prompt.md"' });
  settings.write({
    "config.toml": "analytics.enabled = false\n",
    "work.config.toml": named,
    "../prompt.md": "A prompt of my own.",
  });
  const script = model.script();
  await run(["--write", "src", "--no-network"], codex.command(script.prompt, "--profile", "work"));
  assert.ok(script.request.includes("A prompt of my own."));
});

for (const client of CLIENTS) {
  test(`${client.program} gets the view's tools where the project has installed our server`, async (world) => {
    const { model, home, repo, run } = await openDesk(world, client);
    client.trust(home, repo.dir);
    await repo.db.installAgent({ agent: client.program });
    repo.git("add", ".");
    await repo.db.commit({ message: "Install" });
    const script = model.script(client.mcp("write", { path: "src/tool.txt", content: "by tool\n" }));
    await run(["--write", "src", "--apply"], client.command(script.prompt));
    assert.equal(repo.trusted("src/tool.txt"), "by tool\n", script.results.join());
  });
}

test("codex waits for our server where it is slow to start", async (world) => {
  const { model, home, repo, run } = await openDesk(world, codex, {
    ".codex/config.toml": `[mcp_servers.git-awbs]
command = "sh"
args = ["-c", "sleep 3; exec git awbs mcp --auto"]
`,
  });
  codex.trust(home, repo.dir);
  const script = model.script(codex.mcp("write", { path: "src/tool.txt", content: "by tool\n" }));
  await run(["--write", "src", "--apply"], codex.command(script.prompt));
  assert.equal(repo.trusted("src/tool.txt"), "by tool\n", script.results.join());
});
