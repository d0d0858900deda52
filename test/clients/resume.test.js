import assert from "node:assert/strict";
import { test } from "../support/suite.js";
import { CLIENTS, gemini } from "./support/clients.js";
import { openDesk, until } from "./support/desk.js";

for (const client of CLIENTS) {
  test(`${client.program} gets a comment on an unfinished run, and goes on with its own conversation`, async (world) => {
    const { model, repo, start, run } = await openDesk(world, client);
    const count = () => Number(repo.git("rev-list", "--count", "HEAD"));
    const commits = count();
    // Gemini CLI forgets a first turn that is interrupted, also outside the sandbox.
    const isInterrupted = client !== gemini;
    const first = model.script(client.shell("echo first round > src/a.txt"), () =>
      isInterrupted ? new Promise(() => {}) : undefined,
    );
    const options = ["--write", "src", "--label", "job", "-m", "Two rounds", "--json"];
    const running = start(isInterrupted ? [...options, "--apply"] : options, client.command(first.prompt));
    await until(() => first.results.length > 0);
    if (isInterrupted) process.kill(-running.pid, "SIGINT");
    const { changesetId, commit } = JSON.parse((await running.ended).stdout);
    assert.equal(commit, null);
    repo.ok("changeset", "comment", changesetId, "-m", "Please change b too.");
    const other = model.script();
    await run(["--write", "docs"], client.command(other.prompt));

    const second = model.script(
      client.shell('cat "$AWBS_FEEDBACK"'),
      client.shell("echo second round > src/b.txt"),
    );
    await run(["--resume", "job", "--apply"], client.resume(second.prompt));
    for (const text of [
      first.prompt,
      "echo first round",
      "If `$AWBS_FEEDBACK` is set",
      "Please change b too.",
    ])
      assert.ok(second.request.includes(text), text);
    assert.ok(!second.request.includes(other.prompt));
    assert.deepEqual([repo.read("src/a.txt"), repo.read("src/b.txt")], ["first round\n", "second round\n"]);
    assert.equal(count(), commits + 1);
  });
}
