import assert from "node:assert/strict";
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

for (const client of CLIENTS) {
  const { program } = client;
  test(`${program} on a terminal asks about neither the folder nor our server`, async (world) => {
    const { model, home, repo } = await openDesk(world, client);
    home.write({ ".claude.json": JSON.stringify(CLAUDE_STATE) });
    await repo.db.installAgent({ agent: program });
    repo.git("add", ".");
    await repo.db.commit({ message: "Install" });
    const script = model.script(client.mcp("write", { path: "src/tool.txt", content: "by tool\n" }));
    const tmux = (...words) => repo.run("tmux", ["-S", world.place().path("tmux"), ...words]).stdout;
    const screen = () => tmux("capture-pane", "-p");
    const command = `git awbs run --write src --apply -- ${program} ${ARGUMENTS[program]} '${script.prompt}'`;
    tmux("new-session", "-d", "-x", "120", "-y", "50", `${command}; echo "Ended with $?"; sleep 100`);
    world.onDispose(() => tmux("kill-server"));
    await until(() => script.results.length > 0 && screen().includes("Done."), screen);
    tmux("send-keys", "-l", "/quit");
    // The clients take an Enter that comes with the text for part of a paste.
    await until(() => screen().includes("/quit"), screen);
    await sleep(1000);
    tmux("send-keys", "Enter");
    await until(() => screen().includes("Ended with"), screen);
    assert.match(screen(), /Ended with 0/);
    assert.equal(repo.trusted("src/tool.txt"), "by tool\n");
  });
}
