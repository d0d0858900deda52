import assert from "node:assert/strict";
import { chmodSync, statSync } from "node:fs";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { printed, runScript, runWell, sandboxTest } from "../../support/running.js";

const claudeLogin = (token, expiresAt = 4e12) => ({
  claudeAiOauth: { accessToken: "access", refreshToken: token, expiresAt },
});
const LOGINS = [
  ["claude-code", ".claude/.credentials.json", claudeLogin],
  [
    "codex",
    ".codex/auth.json",
    (token) => ({ tokens: { id_token: "id", access_token: "access", refresh_token: token } }),
  ],
  ["gemini", ".gemini/oauth_creds.json", (token) => ({ access_token: "access", refresh_token: token })],
];

const save = (file, login) => `echo '${JSON.stringify(login)}' > ~/${file}.new; mv ~/${file}.new ~/${file}`;
const awaitToken = (file, token) =>
  `timeout 60 sh -c 'until grep -q ${token} ~/${file}; do sleep 0.05; done'`;

/** Starts a run, and resolves to `{ended}` once the command prints something. */
function startRun(repo, script, options) {
  const stdout = new PassThrough();
  const ended = runWell(repo, script, { ...options, stdout });
  return Promise.race([ended, new Promise((resolve) => stdout.on("data", () => resolve({ ended })))]);
}

sandboxTest(
  "a renewal inside reaches the user and other runs, and one outside reaches the sandbox",
  async (world) => {
    const repo = await world.database();
    for (const [profile, file, login] of LOGINS) {
      const home = world.place(world.env.HOME);
      home.write({
        [file]: { link: `../${profile}.json` },
        [`${profile}.json`]: JSON.stringify(login("first")),
      });
      const options = { write: ["src"], profile: [profile] };
      const other = await startRun(
        repo,
        `echo ready; ${awaitToken(file, "second")}; ${save(file, login("third"))}`,
        options,
      );
      const script = `${save(file, login("second"))}; ${awaitToken(file, "third")}; echo ready; ${awaitToken(file, "fourth")}`;
      const renewing = await startRun(repo, script, options);
      await other.ended;
      assert.deepEqual(JSON.parse(home.read(`${profile}.json`)), login("third"));
      assert.equal(statSync(home.path(file)).mode & 0o777, 0o600);
      home.write({ [`${profile}.json`]: JSON.stringify(login("fourth")) });
      await renewing.ended;
      assert.deepEqual(home.files()[file], { link: `../${profile}.json` });
    }
  },
);

sandboxTest("only a well-formed login is taken back, and of that only the tokens", async (world) => {
  const repo = await world.database();
  const [profile, file, login] = LOGINS[2];
  const first = { ...login("first"), client_id: "mine" };
  const home = world
    .place(world.env.HOME)
    .write({ [file]: JSON.stringify(first), other: JSON.stringify(login("other")) });
  const options = { write: ["src"], profile: [profile] };
  for (const script of [`echo nonsense > ~/${file}`, save(file, login("")), save(file, [])]) {
    const { warnings } = await runScript(repo, script, options);
    assert.match(warnings[0].message, /not well formed/);
  }
  for (const script of [`rm ~/${file}`, `ln -sf ~/other ~/${file}`, `rm ~/${file}; mkfifo ~/${file}`])
    await runWell(repo, script, options);
  assert.deepEqual(JSON.parse(home.read(file)), first);
  await runWell(repo, save(file, { ...login("second"), type: "external_account" }), options);
  assert.deepEqual(JSON.parse(home.read(file)), { ...first, refresh_token: "second" });
});

sandboxTest("of clients that start together with a stale login, one renews it", async (world) => {
  const [, file] = LOGINS[0];
  const script = `#!/bin/sh\ngrep -q stale ~/${file} || exit 0\necho renewing; sleep 1; ${save(file, claudeLogin("fresh"))}\n`;
  const tools = world.place(world.freshPath("tools")).write({ "bin/claude": script });
  chmodSync(tools.path("bin/claude"), 0o755);
  world.usePrograms(tools.path("bin"));
  world.place(world.env.HOME).write({ [file]: JSON.stringify(claudeLogin("stale", 1)) });
  const repo = await world.database();
  const runs = await Promise.all(
    [1, 2, 3].map(() => runWell(repo, "", { write: ["src"], command: ["claude"] })),
  );
  assert.deepEqual(runs.map(({ output }) => output).sort(), ["", "", "renewing\n"]);
});

sandboxTest("no copy of the login outlives a run, even one that is killed", async (world) => {
  const [profile, file, login] = LOGINS[0];
  const home = world.place(world.env.HOME);
  home.write({
    [file]: JSON.stringify(login("made-up-token")),
    ".claude.json": '{"primaryApiKey": "made-up-token"}',
  });
  const repo = await world.database();
  const copies = () => repo.run("grep", ["-rls", "made-up-token", world.home, repo.dir]).stdout;
  const script = "echo work > src/a.txt; echo ready; sleep 60";
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    const child = repo.start("git-awbs", [
      "run",
      "--write",
      "src",
      "--profile",
      profile,
      "--",
      "sh",
      "-c",
      script,
    ]);
    await printed(child, "ready");
    assert.notEqual(copies(), "");
    child.kill(signal);
    await child.ended;
    for (let tries = 0; copies() && tries < 200; tries++) await sleep(50);
    assert.equal(copies(), "");
  }
});
