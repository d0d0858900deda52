import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { clientOf, controllerToken, startSession, until } from "../../support/authority.js";
import { addCheck, BUILD, checksStarted, propose } from "../../support/checks.js";
import { runScript, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const proposeEach = async (repo, contents) => {
  const ids = [];
  for (const [index, content] of contents.entries())
    ids.push(await propose(repo, { [`part-${index}`]: content }));
  return ids;
};

/** Adds a check that waits for the test. `started` resolves to a function that lets the next run of it go on. */
async function addHeldCheck(repo, options) {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on("error", () => {}))).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  repo.world.onDispose(() => (sockets.forEach((socket) => socket.destroy()), server.close()));
  repo.git("config", "awbs.checkAllowHost", `localhost:${port}`);
  repo.db = await repo.open();
  await addCheck(repo, `bash -c 'cat </dev/tcp/127.0.0.1/${port}' && ${BUILD}`, options);
  let taken = 0;
  return async function started() {
    await until(() => sockets.length > taken, "a check to start");
    const socket = sockets[taken++];
    return () => socket.end();
  };
}

const startApply = (repo, ...args) => repo.start("git-awbs", ["apply", "--json", ...args]);
const queued = (repo, length) =>
  until(async () => (await repo.db.status()).queue.length === length, "the queue to fill");

sandboxTest("many changesets are checked together, and only the culprits are refused", async (world) => {
  const repo = await world.database();
  await addCheck(repo, BUILD);
  const good = await proposeEach(repo, ["a", "b", "c"]);
  const { results } = repo.ok("apply", ...good);
  assert.deepEqual([new Set(results.map(({ commit }) => commit)).size, checksStarted(repo)], [3, 1]);

  const contents = Array.from({ length: 12 }, (_, index) =>
    index === 4 || index === 9 ? "BAD" : `${index}`,
  );
  await proposeEach(repo, contents);
  const all = repo.json("apply", "--all", "--jobs", "2");
  assert.equal(all.ok, false);
  assert.deepEqual(
    all.results.map(({ error }) => error?.code),
    contents.map((content) => (content === "BAD" ? "E_CHECK_FAILED" : undefined)),
  );
  assert.ok(checksStarted(repo) <= 1 + 12, `${checksStarted(repo)} runs`);
  assert.equal(repo.git("status", "--porcelain"), "");
  await repo.db.verifyLedger({ deep: true });
});

sandboxTest("a changeset that conflicts only with a bad one lands", async (world) => {
  const repo = await world.database();
  await addCheck(repo, BUILD);
  const changesetIds = [
    await propose(repo, { same: "BAD" }),
    await propose(repo, { same: "good" }),
    await propose(repo, { same: "late" }),
  ];
  const { results } = await repo.db.apply({ changesetIds });
  assert.deepEqual(
    results.map(({ error }) => error?.code),
    ["E_CHECK_FAILED", undefined, "E_CONFLICT"],
  );
});

test("--all takes the newest changeset of each open view, and leaves those of failed runs", async (world) => {
  const repo = await world.database();
  assert.deepEqual(repo.ok("apply", "--all").results, []);
  const workspace = await repo.view({ write: ["src"] });
  for (const text of ["first\n", "second\n"])
    await repo.db.collect({ workspace: workspace.write({ "src/a.txt": text }).dir });
  const failed = await runScript(repo, "echo half > lib/c.txt; false", { write: ["lib"], noSandbox: true });
  await propose(repo, { other: "other\n" });

  const before = repo.git("for-each-ref");
  assert.deepEqual(
    repo.ok("apply", "--all", "--dry-run").results.map(({ changes }) => changes[0].path),
    ["src/a.txt", "other"],
  );
  assert.equal(repo.git("for-each-ref"), before);
  const { results } = repo.ok("apply", "--all");
  assert.deepEqual([results.length, repo.read("src/a.txt"), repo.read("lib/c.txt")], [2, "second\n", "c\n"]);
  const again = repo.ok("apply", ...results.map(({ changesetId }) => changesetId));
  assert.deepEqual(
    again.results.map(({ commit, replayed }) => [commit, replayed]),
    results.map(({ commit }) => [commit, true]),
  );
  assert.equal((await repo.db.inspectChangeset({ changesetId: failed.changesetId })).state, "pending");
  await refusal("E_USAGE", repo.db.apply({ all: true, message: "One for all" }));
});

sandboxTest(
  "processes wait together and hold no lock, and one takes over from another that is killed",
  async (world) => {
    const repo = await world.database();
    const started = await addHeldCheck(repo);
    const [first, ...others] = await proposeEach(repo, ["a", "b", "c"]);
    const leader = startApply(repo, first);
    await started();
    const waiting = others.map((id) => startApply(repo, id));
    await queued(repo, 3);
    assert.match(
      repo.awbs("status").stdout,
      /queue +3 landings\n +apply \w+ +process \d+, for \w+ +Running build on 1 landing/,
    );
    await repo.view({ write: ["src"] });
    await repo.db.setSummary({ path: "src", text: "Sources" });

    leader.kill("SIGKILL");
    (await started())();
    for (const { ended } of waiting) assert.equal((await ended).status, 0);
    assert.equal(checksStarted(repo), 2);
    assert.deepEqual(
      (await repo.db.listChangesets()).changesets.map(({ changesetId }) => changesetId),
      [first],
    );
    assert.deepEqual((await repo.db.status()).queue, []);
  },
);

sandboxTest("after a lost race for a shared remote, the new tree is checked", async (world) => {
  const repo = await world.database({ lib: "def f\n" });
  const started = await addHeldCheck(repo);
  const remote = world.freshPath("remote.git");
  repo.git("init", "--quiet", "--bare", remote);
  repo.git("remote", "add", "origin", remote);
  repo.ok("sync");
  const other = world.place(world.freshPath("other"));
  world.place().git("clone", "--quiet", remote, other.dir);
  other.ok("join", "--trust", repo.chainId);
  repo.db = await repo.open();

  const applying = startApply(repo, await propose(repo, { app: "use f\n" }));
  const goOn = await started();
  other.write({ lib: "def g\n" }).ok("commit", "-a", "-m", "Rename", "--skip-checks", "no sandbox here");
  goOn();
  (await started())();
  (await started())();
  assert.equal(JSON.parse((await applying.ended).stdout).error.code, "E_CHECK_FAILED");
  assert.deepEqual([repo.trusted("lib"), repo.trusted("app")], ["def g\n", ""]);
});

sandboxTest(
  "under a session, a caller without the token gets nothing landed by one that has it",
  async (world) => {
    const repo = await world.database();
    const started = await addHeldCheck(repo);
    const [first, second, strangers] = await proposeEach(repo, ["a", "b", "c"]);
    await startSession(repo);
    const landing = repo.db.apply({ changesetIds: [first, second], controllerToken });
    const goOn = await started();
    const refused = refusal("E_UNAUTHORIZED", repo.db.apply({ changesetId: strangers }));
    await queued(repo, 3);
    goOn();
    assert.deepEqual(
      (await landing).results.map(({ ok }) => ok),
      [true, true],
    );
    await refused;
    assert.equal(checksStarted(repo), 1);
  },
);

sandboxTest("work that waits behind a caller with another runtime is checked with its own", async (world) => {
  const repo = await world.database();
  const started = await addHeldCheck(repo);
  await addCheck(repo, "! test -e part-2 || test $(ruby) = mine", { name: "runtime" });
  const [first, second, mine] = await proposeEach(repo, ["a", "b", "c"]);
  const tools = world.place(world.freshPath("tools"));
  tools.write({ "bin/ruby": { executable: "#!/bin/sh\necho mine\n" } });
  const other = await repo.open({ env: { ...world.env, PATH: `${tools.path("bin")}:${world.env.PATH}` } });
  const landings = [repo.db.apply({ changesetId: first })];
  const goOn = await started();
  landings.push(repo.db.apply({ changesetId: second }));
  await queued(repo, 2);
  landings.push(other.apply({ changesetId: mine }));
  await queued(repo, 3);
  goOn();
  (await started())();
  await landings[1];
  (await started())();
  assert.ok((await landings[2]).commit);
});

sandboxTest("a service takes a checked batch with a merge in it", async (world) => {
  const service = await world.database({ f: "1\n2\n3\n4\n5\n" });
  const { socket } = await service.db.serveAuthority({ socket: world.freshPath("socket") });
  const client = await clientOf(service, socket);
  await addCheck(client, BUILD);
  const changesetIds = [];
  for (const files of [
    { f: "top\n2\n3\n4\n5\n" },
    { bad: "BAD" },
    { f: "1\n2\n3\n4\nbottom\n" },
    { new: "new" },
  ])
    changesetIds.push(await propose(client, files));
  const { results } = await client.db.apply({ changesetIds, merge: true });
  assert.deepEqual(
    results.map(({ ok }) => ok),
    [true, false, true, true],
  );
  assert.deepEqual([service.trusted("f"), client.read("new")], ["top\n2\n3\n4\nbottom\n", "new"]);
  await service.db.verifyLedger({ deep: true });
});

sandboxTest("a changeset on which no check can start is refused alone", async (world) => {
  const repo = await world.database();
  repo.write({ lent: "from the checkout\n" });
  await repo.db.setPolicy({ preset: "lending", read: ["."], provide: ["lent"] });
  await addCheck(repo, BUILD, { preset: "lending" });
  const changesetIds = [];
  for (const path of ["a", "lent", "b", "c"]) changesetIds.push(await propose(repo, { [path]: "good\n" }));
  const { results } = await repo.db.apply({ changesetIds });
  assert.deepEqual(
    results.map(({ ok }) => ok),
    [true, false, true, true],
  );
  assert.match(results[1].error.message, /checks cannot start.*lent/);
});

sandboxTest("a landing that only the service refuses does not take its batch with it", async (world) => {
  const service = await world.database({ ".gitattributes": "f merge=join\n", f: "base\n" });
  const { socket } = await service.db.serveAuthority({ socket: world.freshPath("socket") });
  const client = await clientOf(service, socket);
  client.git("config", "merge.join.driver", "cat %B >> %A");
  client.db = await client.open({ home: client.home });
  await addCheck(client, BUILD);
  const changesetIds = [];
  for (const files of [{ f: "one\n" }, { f: "other\n" }, { new: "new" }])
    changesetIds.push(await propose(client, files));
  const { results } = await client.db.apply({ changesetIds, merge: true });
  assert.deepEqual(
    results.map(({ error }) => error?.code),
    [undefined, "E_CONFLICT", undefined],
  );
});

sandboxTest("the time for which a process is stopped does not count against its check", async (world) => {
  const repo = await world.database();
  const started = await addHeldCheck(repo, { timeout: "6s" });
  const applying = startApply(repo, await propose(repo, { a: "a" }));
  const goOn = await started();
  applying.kill("SIGSTOP");
  goOn();
  await sleep(6000);
  applying.kill("SIGCONT");
  const { status, stdout } = await applying.ended;
  assert.equal(status, 0, stdout);
});
