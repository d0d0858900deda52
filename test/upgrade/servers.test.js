// Sessions, services, servers and remotes that 0.1.0 set up, and that may still run it after a clone is upgraded.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { adoptSession, controllerToken, SECRETS, until } from "../support/authority.js";
import { RELEASE } from "../support/programs.js";
import { cloned } from "../support/team.js";
import { installRelease, old, upgradeTest } from "./release.js";

const ADD_CHECK = ["check", "add", "test", "--", "true"];

/** Gives the commands that are run in `place` more variables, such as a home or a PATH of their own. */
function withVariables(place, variables) {
  const same = place.at(".");
  same.run = (program, args, options) => place.run(program, args, { ...options, env: variables });
  return same;
}

/** The same directory on a machine that has not been upgraded. */
const stillOld = (place, variables = {}) =>
  withVariables(place, { ...variables, PATH: `${join(RELEASE, "bin")}:${place.world.env.PATH}` });

function oldChain(world) {
  const upgrade = installRelease(world);
  const repo = world.repository();
  repo.chainId = old(repo, "init").chainId;
  return { repo, upgrade };
}

function publish(repo) {
  const server = repo.world.place(repo.world.freshPath("server"));
  repo.git("init", "--quiet", "--bare", server.dir);
  repo.git("remote", "add", "origin", server.dir);
  old(repo, "sync");
  return server;
}

upgradeTest(
  "a running session signs what it knows, and its refusal of the rest says how to restart it",
  (world) => {
    const { repo, upgrade } = oldChain(world);
    const typed = (line) =>
      repo.run("sh", ["-c", line], {
        input: line.includes("--control-stdin") ? JSON.stringify(SECRETS) : controllerToken,
      });
    const start = (line) => adoptSession(repo, JSON.parse(typed(`${line} --json`).stdout));
    const addCheck = () => typed("git awbs check add test --control-token-stdin -- true");
    start("git awbs authority session start --control-stdin");
    upgrade();

    const landed = typed("git awbs run --write src --apply --control-token-stdin -- touch src/new");
    assert.ok(repo.has("src/new"), landed.stderr);
    const { stderr } = addCheck();
    assert.match(stderr, /The session runs another version of git-awbs/);
    const [stop, startAgain] = stderr.match(/(?<=`)git awbs [^`]*/g);
    assert.equal(typed(stop).status, 0);
    start(startAgain);
    assert.equal(addCheck().status, 0);
    repo.ok("ledger", "verify", "--deep");
  },
);

upgradeTest(
  "a running service serves an upgraded client, and asks for a restart once it cannot",
  async (world) => {
    const { repo, upgrade } = oldChain(world);
    const socket = world.freshPath("socket");
    async function serve() {
      const service = repo.start("git", ["awbs", "authority", "serve", "--socket", socket]);
      await until(() => existsSync(socket), "the service");
      return service;
    }
    const first = await serve();
    const client = withVariables(cloned(world, repo.dir), { AWBS_HOME: world.freshPath("client-home") });
    client.git("config", "awbs.authority", socket);
    old(client, "join", "--trust", repo.chainId);
    const workspace = world.place(old(client, "view", "create", "--write", "src").workspace);
    upgrade();

    client.ok("apply", "--workspace", workspace.write({ "src/a.txt": "mine\n" }).dir);
    assert.equal(repo.read("src/a.txt"), "mine\n");
    assert.match(client.json(...ADD_CHECK).error.message, /^The service runs another version/);
    repo.ok("task", "open", "An entry in the new format");
    const { code, message } = client.json("task", "open", "Another").error;
    assert.equal(code, "E_FORMAT_TOO_NEW");
    assert.match(message, /^The service runs another version/);

    process.kill(-first.pid, "SIGTERM");
    await first.ended;
    await serve();
    client.ok(...ADD_CHECK);
    client.ok("run", "--write", "src", "--apply", "--", "touch", "src/new");
    assert.ok(repo.has("src/new"));
    client.ok("ledger", "verify", "--deep");
  },
);

upgradeTest("a server's hook guards as before, and `hooks install` keeps its chain", (world) => {
  const { repo, upgrade } = oldChain(world);
  const server = publish(repo);
  old(server, "hooks", "install", "--server", "--trust", repo.chainId);
  upgrade();

  for (const hook of ["old", "reinstalled"]) {
    repo.write({ "src/a.txt": hook }).ok("commit", "--all", "-m", hook);
    assert.equal(server.git("show", "main:src/a.txt"), hook);
    const outsider = cloned(world, server.dir);
    outsider.commit({ "src/a.txt": "outside" });
    assert.match(outsider.run("git", ["push", "origin", "main"]).stderr, /E_HOOK_REJECTED/);
    server.ok("hooks", "install");
  }
  server.ok("hooks", "status");
});

upgradeTest("a server that has not been upgraded refuses a new entry, and nothing changes", (world) => {
  const { repo, upgrade } = oldChain(world);
  const server = publish(repo);
  old(stillOld(server), "hooks", "install", "--server", "--trust", repo.chainId);
  upgrade();

  const ledgers = () => [repo, server].map((place) => place.git("rev-parse", "refs/awbs/ledger"));
  const before = ledgers();
  assert.match(repo.json("task", "open", "A goal").error.message, /E_FORMAT_TOO_NEW/);
  assert.deepEqual(ledgers(), before);
  server.ok("hooks", "install");
  repo.ok("task", "open", "A goal");
});

upgradeTest(
  "a colleague who upgrades late loses neither a proposal nor work that landed offline",
  (world) => {
    const { repo, upgrade } = oldChain(world);
    const server = publish(repo);
    const home = { AWBS_HOME: world.freshPath("colleague-home") };
    const clone = cloned(world, server.dir);
    const [before, after] = [stillOld(clone, home), withVariables(clone, home)];
    old(repo, "authority", "key", "add", old(before, "join", "--trust", repo.chainId).publicKey);
    const edited = (files, ...terms) =>
      world.place(old(before, "view", "create", ...terms).workspace).write(files).dir;
    const proposal = edited({ "docs/guide.md": "proposed\n" }, "--write", "docs");
    const { changesetId } = old(before, "changeset", "collect", "--workspace", proposal);
    old(before, "sync", "--changesets");
    clone.git("config", "--unset", "awbs.remote");
    old(before, "apply", "--workspace", edited({ "lib/c.txt": "offline\n" }, "--write", "lib"));
    upgrade();

    repo.ok("sync", "--changesets");
    repo.ok("apply", changesetId);
    assert.equal(server.git("for-each-ref", "refs/awbs/views"), "");
    assert.match(before.awbs("sync").stderr, /E_FORMAT_TOO_NEW|E_FORKED/);
    after.ok("sync", "--requeue");
    after.ok("apply", "--all");
    repo.ok("sync");
    assert.deepEqual([repo.read("docs/guide.md"), repo.read("lib/c.txt")], ["proposed\n", "offline\n"]);
    for (const place of [repo, after]) place.ok("ledger", "verify", "--deep");
  },
);
