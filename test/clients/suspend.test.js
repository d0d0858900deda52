import assert from "node:assert/strict";
import { test } from "../support/suite.js";
import { CLIENTS } from "./support/clients.js";
import { openDesk, until } from "./support/desk.js";

const CLAUDE_STATE = {
  hasCompletedOnboarding: true,
  customApiKeyResponses: { approved: ["sk-ant-made-up"] },
};

for (const client of CLIENTS) {
  const { program } = client;
  test(`${program} gives a prompt at Ctrl-Z, and goes on after fg`, async (world) => {
    const { model, home, repo } = await openDesk(world, client);
    home.write({ ".claude.json": JSON.stringify(CLAUDE_STATE) });
    const script = model.script(client.mcp("write", { path: "src/tool.txt", content: "by tool\n" }));
    const tmux = (...words) => repo.run("tmux", ["-S", world.place().path("tmux"), ...words]).stdout;
    const screen = () => tmux("capture-pane", "-p");
    const shows = (text) => until(() => screen().includes(text), screen);
    tmux("new-session", "-d", "-x", "120", "-y", "50", "bash --norc");
    world.onDispose(() => tmux("kill-server"));
    const words = `${program} ${program === "gemini" ? "-i" : ""} '${script.prompt}'`;
    tmux("send-keys", `git awbs run --write src --apply -- ${words}`, "Enter");
    await until(() => {
      if (screen().includes("Use existing model")) tmux("send-keys", "2");
      return screen().includes("Done.");
    }, screen);
    tmux("send-keys", "C-z");
    if (program === "gemini") {
      await shows("again to suspend");
      tmux("send-keys", "C-z");
    }
    await shows("Stopped");
    tmux("send-keys", 'clear; fg; echo "Ended with $?"', "Enter");
    const isRaw = () =>
      repo.run("stty", ["-a", "-F", tmux("display", "-p", "#{pane_tty}").trim()]).stdout.includes("-isig");
    await until(
      () => isRaw() && screen().trim().split("\n").length > 3 && !screen().includes("Stopped"),
      screen,
    );
    tmux("send-keys", "-l", "/quit");
    await until(() => /Ended with \d/.test(screen()) || void tmux("send-keys", "Enter"), screen);
    assert.match(screen(), /Ended with 0/);
    assert.equal(repo.trusted("src/tool.txt"), "by tool\n");
  });
}
