// Hosts that prompt, refuse in their own words, count connections and serve partial clones.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { readPushFailure } from "../../../dist/remote/failure.js";
import { rejected } from "../../support/hooks.js";
import { which } from "../../support/programs.js";
import { cloneOf, ledgerOf, published, writerOf } from "../../support/remotes.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

/** Returns a function that gives the connections which `clone` has made since it was last called. */
function connectionsOf(clone) {
  const log = clone.world.place(clone.world.freshPath("log")).write({ calls: "" });
  clone.git("config", "remote.origin.uploadpack", `echo read >>${log.path("calls")}; git upload-pack`);
  clone.git("config", "remote.origin.receivepack", `echo push >>${log.path("calls")}; git receive-pack`);
  return () => {
    const calls = log.read("calls").split("\n").filter(Boolean);
    log.write({ calls: "" });
    return calls;
  };
}

async function listening(world, handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.onDispose(() => (server.closeAllConnections(), server.close()));
  return `http://127.0.0.1:${server.address().port}/`;
}

const askForPassword = (response) =>
  response.writeHead(401, { "www-authenticate": "Basic realm=test" }).end();

/** Serves `bare` with Git's smart HTTP protocol, to anyone who gives a password. */
function serveWithPassword(bare) {
  return listening(bare.world, (request, response) => {
    if (!request.headers.authorization) return askForPassword(response);
    const service = /git-(upload-pack|receive-pack)/.exec(request.url)[1];
    const isListing = request.method === "GET";
    response.setHeader(
      "content-type",
      `application/x-git-${service}-${isListing ? "advertisement" : "result"}`,
    );
    const heading = `# service=git-${service}\n`;
    if (isListing) response.write(`${(heading.length + 4).toString(16).padStart(4, "0")}${heading}0000`);
    const git = bare.start("git", [
      service,
      "--stateless-rpc",
      ...(isListing ? ["--advertise-refs"] : []),
      ".",
    ]);
    request.pipe(git.stdin.on("error", () => undefined));
    git.stdout.pipe(response);
  });
}

test("each signed operation makes one connection while nobody else writes", async (world) => {
  const owner = await published(world);
  const other = await writerOf(owner);
  const connections = connectionsOf(owner);
  const workspace = (await owner.view({ write: ["src"] })).write({ "src/a.txt": "new\n" });
  assert.deepEqual(connections(), ["push"]);
  owner.ok("apply", "--workspace", workspace.dir);
  assert.deepEqual(connections(), ["push"]);
  owner.write({ "README.md": "mine\n" }).ok("commit", "-a", "-m", "Mine");
  await owner.db.refreshView({ workspace: workspace.dir });
  assert.deepEqual(connections(), ["push", "push"]);

  // What only the remote knows is still found.
  const { taskId } = await other.db.openTask({ goal: "Theirs" });
  await owner.db.closeTask({ taskId: taskId.slice(0, 8) });
  await other.land({ "src/b.txt": "theirs\n" });
  await owner.db.refreshView({ workspace: workspace.dir });
  assert.equal(workspace.read("src/b.txt"), "theirs\n");
  assert.equal(ledgerOf(owner), ledgerOf(owner.bare));
});

test("a host's refusal is sent once, and reported in its words with the way to follow the branch", async (world) => {
  const owner = await published(world);
  const hook = '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo "Nur per Pull-Request"; exit 1; }\n';
  owner.bare.write({ "hooks/update": { executable: hook } });
  const workspace = (await owner.view({ write: ["src"] })).write({ "src/a.txt": "new\n" });
  const connections = connectionsOf(owner);
  const db = await owner.open({ env: { ...world.env, LANGUAGE: "de" } });
  const { message, hint, details } = await refusal("E_REMOTE", db.apply({ workspace: workspace.dir }));
  assert.match(message, /Nur per Pull-Request/);
  assert.doesNotMatch(message, /atomic/);
  assert.match(hint, /^Nothing changed\..*--follow/);
  assert.deepEqual([details.outcome, connections().filter((call) => call === "push")], [undefined, ["push"]]);
});

test("the report of a push tells a refusal from a race and from a lost answer", () => {
  const report = (...statuses) => statuses.map((status) => `!\tfrom:to\t${status}\n`).join("");
  const bystander = "[remote rejected] (atomic transaction failed)";
  const cases = [
    ["refused", report(bystander, "[remote rejected] (no workflow scope)"), ""],
    ["busy", report(bystander, bystander), "remote: error: cannot lock ref"],
    ["stale", report("[rejected] (atomic push failed)", "[rejected] (stale info)"), ""],
    ["unknown", report("[remote failure] (remote failed to report status)"), ""],
    ["unknown", "", "fatal: the remote end hung up unexpectedly"],
    ["unreached", "", "fatal: Authentication failed for 'https://example.test/'"],
    ["unreached", "", "This key is read-only.\nfatal: Could not read from remote repository."],
  ];
  for (const [verdict, porcelain, stderr] of cases)
    assert.equal(readPushFailure(porcelain, stderr).verdict, verdict, porcelain + stderr);
  assert.equal(readPushFailure(cases[0][1], "").output.trim(), "[remote rejected] (no workflow scope)");
});

test("without a credential helper a command asks for the password once, and keeps it no longer", async (world) => {
  const owner = await published(world);
  await (await writerOf(owner)).land({ "src/b.txt": "theirs\n" });
  owner.git("remote", "set-url", "origin", await serveWithPassword(owner.bare));
  const helper = world
    .place(world.freshPath("ask"))
    .write({ ask: { executable: '#!/bin/sh\necho "$1" >>"$0.log"\necho word\n' } });
  const env = { GIT_ASKPASS: helper.path("ask"), TMPDIR: helper.dir };
  const { status, stderr } = await owner.start("git", ["awbs", "task", "open", "Catch up and write"], { env })
    .ended;
  assert.equal(status, 0, stderr);
  assert.deepEqual(helper.read("ask.log").match(/^\w+/gm), ["Username", "Password"]);
  assert.deepEqual(
    readdirSync(helper.dir).filter((name) => name.startsWith("awbs-")),
    [],
  );
});

test.needs(
  "script",
  which("script"),
  "a prompt stays on the terminal, and a time-out ends what reads it",
  async (world) => {
    const repo = await world.database();
    const url = await listening(world, (_, response) => askForPassword(response));
    repo.git("config", "awbs.remoteTimeout", "2");
    const command = `git awbs sync ${url}; echo ended >ended; read rest`;
    const terminal = repo.start("script", ["-qec", command, "/dev/null"], { env: { TERM: "xterm" } });
    while (!repo.has("ended")) await sleep(50);
    const commandOf = (pid) =>
      existsSync(`/proc/${pid}/cmdline`) ? readFileSync(`/proc/${pid}/cmdline`, "utf8") : "";
    const transports = readdirSync("/proc").filter(
      (pid) => /remote-http/.test(commandOf(pid)) && commandOf(pid).includes(url),
    );
    terminal.stdin.end("\n");
    const { stdout } = await terminal.ended;
    assert.deepEqual(transports, []);
    assert.match(stdout, /Username for[^]*Nothing moved/);
    assert.doesNotMatch(stdout.slice(stdout.indexOf("Username for")), /Talking to[^]*Talking to/);
  },
);

test("init starts no second chain beside a remote's that has no landing yet", async (world) => {
  const owner = await published(world);
  const [joining, parting] = [await cloneOf(owner, "--origin=theirs"), await cloneOf(owner)];
  joining.git("remote", "add", "fork", world.freshPath("elsewhere"));
  for (const start of ["init", "bootstrap"])
    assert.match((await refusal("E_EARLIER_CHAIN", joining.db[start]())).hint, /git awbs join/);
  await joining.db.join({ trust: owner.chainId });
  const connections = connectionsOf(joining);
  assert.deepEqual([joining.ok("init").chainId, connections()], [owner.chainId, []]);
  assert.ok((await parting.db.init({ fresh: true })).created);
});

test("init goes on with a warning when the remote is gone, silent or wants a password", async (world) => {
  const helper = world
    .place(world.freshPath("ask"))
    .write({ ask: { executable: '#!/bin/sh\ntouch "$0.log"\n' } });
  const env = { ...world.env, GIT_ASKPASS: helper.path("ask"), SSH_ASKPASS: helper.path("ask") };
  for (const config of [
    { "remote.origin.url": world.freshPath("gone") },
    { "remote.origin.url": await listening(world, () => undefined), "awbs.remoteTimeout": "0.2" },
    { "remote.origin.url": await listening(world, (_, response) => askForPassword(response)) },
  ]) {
    const { created, warnings } = await (await world.repository(undefined, { config }).open({ env })).init();
    assert.deepEqual([created, warnings.map(({ code }) => code)], [true, ["E_REMOTE"]]);
  }
  assert.ok(!helper.has("ask.log"));
});

test("a partial clone joins over a few connections, however many files have landed", async (world) => {
  const owner = await published(world);
  owner.bare.git("config", "uploadpack.allowFilter", "true");
  const files = (round) =>
    Object.fromEntries(Array.from({ length: 15 }, (_, at) => [`docs/${at}/f`, `${round} ${at}`]));
  for (const round of [1, 2]) await owner.land(files(round));
  for (const filter of ["blob:none", "tree:0"]) {
    const clone = await cloneOf(owner, "--no-local", "--sparse", `--filter=${filter}`);
    const connections = connectionsOf(clone);
    await clone.db.join({ trust: owner.chainId, noHooks: true });
    const made = connections().length;
    assert.ok(made <= 4, `${filter}: ${made} connections`);
  }
});

test("a refused pull or fast-forward leaves the index and the files as they were", async (world) => {
  const upstream = world.repository();
  const repo = world.place(world.freshPath("clone"));
  world.place().git("clone", "--quiet", upstream.dir, repo.dir);
  await world.initialise(repo);
  upstream.commit({ "lib/c.txt": "theirs\n", "lib/new": "new\n" });
  const expectRefusal = (...flags) => {
    repo.write({ "README.md": "unsaved\n" });
    const before = [repo.git("rev-parse", "HEAD"), repo.git("status", "--short"), repo.files()];
    rejected(repo, ["pull", ...flags], /--follow origin\/main/);
    assert.deepEqual([repo.git("rev-parse", "HEAD"), repo.git("status", "--short"), repo.files()], before);
  };
  expectRefusal();
  expectRefusal("--ff-only", "--autostash");
  rejected(repo, ["merge", "origin/main"], /not a trusted commit/);
  assert.equal(repo.git("status", "--short"), " M README.md");
  await repo.land({ "src/a.txt": "ours\n" });
  expectRefusal("--no-rebase");
});
