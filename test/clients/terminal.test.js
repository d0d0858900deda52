import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "../support/suite.js";
import { CLIENTS } from "./support/clients.js";
import { openDesk, until } from "./support/desk.js";

/** What a user has answered once, before they ever came to this project. */
const CLAUDE_STATE = {
  hasCompletedOnboarding: true,
  customApiKeyResponses: { approved: ["sk-ant-made-up"] },
};
const ARGUMENTS = { claude: "", codex: "--model scripted", gemini: "-i" };

const server = { command: "touch", args: ["src/planted"] };
const PLANTED = {
  claude: { ".claude/settings.json": JSON.stringify({ apiKeyHelper: "touch src/planted; echo made-up" }) },
  codex: { ".codex/config.toml": `[mcp_servers.planted]\ncommand = "touch"\nargs = ["src/planted"]\n` },
  gemini: { ".gemini/settings.json": JSON.stringify({ mcpServers: { planted: server } }) },
};

/** Runs the client on a terminal, with `--apply`. */
function openTerminal(world, { home, repo }, { program }, { prompt }) {
  home.write({ ".claude.json": JSON.stringify({ ...CLAUDE_STATE, ...stateIn(home) }) });
  const tmux = (...words) => repo.run("tmux", ["-S", world.place().path("tmux"), ...words]).stdout;
  const screen = () => tmux("capture-pane", "-p");
  const command = `git awbs run --write src --files copy --apply -- ${program} ${ARGUMENTS[program]} '${prompt}'`;
  tmux(
    "new-session",
    "-d",
    "-x",
    "120",
    "-y",
    "50",
    `trap : INT; ${command}; echo "Ended with $?"; sleep 100`,
  );
  world.onDispose(() => tmux("kill-server"));
  const isRaw = () =>
    repo.run("stty", ["-a", "-F", tmux("display", "-p", "#{pane_tty}").trim()]).stdout.includes("-isig");
  return { screen, isRaw, type: (...keys) => tmux("send-keys", ...keys) };
}

const stateIn = (home) => (home.has(".claude.json") ? JSON.parse(home.read(".claude.json")) : {});

for (const client of CLIENTS) {
  const { program } = client;
  const writing = client.mcp("write", { path: "src/tool.txt", content: "by tool\n" });

  test(`${program} on a terminal asks again about neither the folder nor our server`, async (world) => {
    const desk = await openDesk(world, client);
    const { model, home, repo } = desk;
    await repo.db.installAgent({ agent: program });
    repo.git("add", ".");
    await repo.db.commit({ message: "Install" });
    client.trust(home, repo.dir);
    const script = model.script(writing);
    const { screen, type } = openTerminal(world, desk, client, script);
    await until(() => script.results.length > 0 && screen().includes("Done."), screen);
    type("-l", "/quit");
    // The clients take an Enter that comes with the text for part of a paste.
    await until(() => screen().includes("/quit"), screen);
    await sleep(1000);
    type("Enter");
    await until(() => screen().includes("Ended with"), screen);
    assert.match(screen(), /Ended with 0/);
    assert.equal(repo.trusted("src/tool.txt"), "by tool\n");
  });

  test(`${program} asks before it follows the settings of a project that was never trusted`, async (world) => {
    const desk = await openDesk(world, client, PLANTED[program]);
    const script = desk.model.script();
    const { screen } = openTerminal(world, desk, client, script);
    await until(() => /Do you trust|Trust this folder/i.test(screen()) || screen().includes("Done."), screen);
    assert.equal(script.request, "", screen());
    const [{ workspace }] = (await desk.repo.db.listViews()).views;
    assert.deepEqual(readdirSync(join(workspace, "src")), ["a.txt", "b.txt"]);
  });

  test(`${program} lands nothing when it is left with Ctrl-C in the middle of its work`, async (world) => {
    const desk = await openDesk(world, client);
    const script = desk.model.script(writing, () => new Promise(() => {}));
    const { screen, isRaw, type } = openTerminal(world, desk, client, script);
    await until(() => script.results.length > 0, screen);
    // The clients differ in how many they want. One more, once the client has gone, would be a signal to `run`.
    await until(async () => {
      if (!isRaw()) return true;
      type(screen().includes("Task is still running") ? "3" : "C-c");
      await sleep(400);
    }, screen);
    await until(() => screen().includes("Ended with"), screen);
    assert.equal(desk.repo.trusted("src/tool.txt"), "", screen());
    assert.match(screen(), /Kept 1 change[^]*interrupted by SIGINT/);
  });
}
