import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import { appendEntry } from "../../../dist/authority/append.js";
import { shellWord } from "../../../dist/base/text.js";
import { forgeEntry } from "../../support/forge.js";
import { CURRENT_GIT, which } from "../../support/programs.js";
import { cloneOf, ledgerOf, published, writerOf } from "../../support/remotes.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const refsOf = (place, prefix) => place.git("for-each-ref", "--format=%(refname)", prefix);

test("sync publishes the ledger and its mirrors, and join makes a plain clone a member", async (world) => {
  const owner = await published(world);
  const { bare } = owner;
  assert.equal(owner.git("config", "awbs.remote"), "origin");
  await owner.view({ write: ["lib"] });
  const { commit } = await owner.land({ "src/a.txt": "new\n" });
  assert.equal(bare.git("rev-parse", "main", "refs/awbs/trusted"), `${commit}\n${commit}`);
  assert.equal(refsOf(bare, "refs/awbs/views"), "");
  assert.match(bare.git("log", "-1", "--notes=awbs", "main"), /Operation: apply/);

  const clone = await cloneOf(owner);
  assert.match((await refusal("E_NOT_INITIALIZED", clone.db.sync())).hint, /git awbs join/);
  await refusal("E_UNKNOWN_CHAIN", clone.db.join({ trust: "ab".repeat(32) }));
  assert.equal(refsOf(clone, "refs/awbs"), "");
  const joined = clone.ok("join");
  assert.deepEqual(
    [joined.chainId, joined.firstUse, joined.authority],
    [owner.chainId, true, "degraded-readonly"],
  );
  const again = clone.awbs("join").stdout;
  assert.ok(again.includes(joined.keyAddCommand) && !again.includes("remote's word"), again);
  assert.deepEqual((await clone.db.audit()).findings, []);
  await refusal("E_AUTHORITY_UNAVAILABLE", clone.view({ write: ["src"] }));

  owner.ok(...joined.keyAddCommand.split(" ").slice(2));
  await clone.land({ "src/b.txt": "from the clone\n" });
  const synced = owner.ok("sync");
  assert.deepEqual([synced.received, synced.sent, synced.checkout], [2, 0, "updated"]);
  assert.equal(owner.read("src/b.txt"), "from the clone\n");
  assert.equal(owner.git("rev-parse", "origin/main"), owner.git("rev-parse", "main"));
});

test("a clone that is behind starts its views from, and applies on, the remote's head", async (world) => {
  const owner = await published(world);
  const clone = await writerOf(owner);
  const [stale, other] = [await clone.view({ write: ["src"] }), await clone.view({ write: ["lib"] })];
  const { commit } = await owner.land({ "src/a.txt": "theirs\n" });
  const before = ledgerOf(clone);
  stale.write({ "src/a.txt": "ours\n" });
  await refusal("E_CONFLICT", clone.db.apply({ workspace: stale.dir, dryRun: true }));
  assert.equal(ledgerOf(clone), before);
  const fresh = await clone.view({ read: ["src"] });
  assert.deepEqual([fresh.view.baseCommit, fresh.read("src/a.txt")], [commit, "theirs\n"]);
  await owner.db.revokeView({ viewId: other.view.viewId });
  await refusal("E_VIEW_REVOKED", clone.db.apply({ workspace: other.write({ "lib/c.txt": "x" }).dir }));

  clone.git("remote", "set-url", "origin", world.freshPath("gone"));
  assert.match((await refusal("E_REMOTE", clone.land({ x: "x" }))).hint, /Nothing changed/);
  assert.equal((await clone.db.status()).trustedCommit, commit);
});

test("nothing that breaks the rules is taken, though a valid key signed it", async (world) => {
  const owner = await published(world);
  const [member, newcomer] = [await writerOf(owner), await cloneOf(owner)];
  const { commit } = await owner.land({ "src/a.txt": "new\n" });
  await member.db.sync();
  const outside = owner.commit({ smuggled: "x" });
  await forgeEntry(owner, async ({ head, batch, signer, time }) => {
    const changes = [{ path: "README.md", before: null, after: null }];
    const operation = { type: "commit", changesetId: "c".repeat(64), baseCommit: commit, changes };
    return (await appendEntry(batch, head, { operation, trustedCommit: outside, time }, signer)).commit;
  });
  owner.rawGit("push", "--quiet", "origin", "refs/awbs/ledger");
  const before = member.git("for-each-ref");
  assert.match(
    (await refusal("E_LEDGER_INVALID", member.db.sync())).message,
    /Nothing was taken from origin/,
  );
  await refusal("E_LEDGER_INVALID", member.land({ x: "x" }));
  assert.equal(member.git("for-each-ref"), before);
  await refusal("E_LEDGER_INVALID", newcomer.db.join());
  await refusal("E_NOT_INITIALIZED", newcomer.db.status());
});

test("a rewound remote is restored, another chain is refused, and an outside commit stays", async (world) => {
  const owner = await published(world);
  const { bare } = owner;
  const genesis = ledgerOf(owner);
  await owner.land({ "src/a.txt": "new\n" });
  bare.git("update-ref", "refs/awbs/ledger", genesis);
  assert.equal((await owner.db.sync()).sent, 2);
  assert.equal(ledgerOf(bare), ledgerOf(owner));

  const stranger = await published(world, { other: "x" });
  await refusal("E_UNKNOWN_CHAIN", owner.db.sync({ remote: stranger.bare.dir, requeue: true }));
  await refusal("E_UNKNOWN_CHAIN", owner.db.join({ remote: stranger.bare.dir, trust: stranger.chainId }));
  await refusal("E_NOT_FOUND", owner.db.sync({ remote: "--upload-pack=false" }));

  const plain = await cloneOf(owner);
  const outside = plain.commit({ outside: "x" });
  plain.git("push", "--quiet");
  const { warnings } = await owner.land({ "src/a.txt": "newer\n" });
  assert.match(warnings[0].hint, /git awbs adopt/);
  assert.deepEqual([bare.git("rev-parse", "main"), ledgerOf(bare)], [outside, ledgerOf(owner)]);
});

test("the hooks of a remote at a relative path run as for any push, and can refuse", async (world) => {
  const owner = await published(world);
  const { bare } = owner;
  owner.git("remote", "set-url", "origin", relative(owner.dir, bare.dir));
  const report = "env >seen; git config --list >>seen";
  bare.write({ "hooks/pre-receive": { executable: `#!/bin/sh\n${report}\n! cat closed 2>/dev/null\n` } });
  const workspace = (await owner.view({ write: ["src"] })).write({ "src/a.txt": "new\n" });
  assert.doesNotMatch(bare.read("seen"), /hookspath|fsync|LC_ALL|GIT_(LITERAL|OPTIONAL|GRAFT|NO_REPLACE)/i);

  bare.write({ closed: "Closed for the night\n" });
  const before = ledgerOf(owner);
  const { message, details } = await refusal("E_REMOTE", owner.db.apply({ workspace: workspace.dir }));
  assert.match(message, /Closed for the night/);
  assert.deepEqual([ledgerOf(owner), ledgerOf(bare), details.outcome], [before, before, undefined]);
  bare.write({ closed: null });
  assert.equal((await owner.db.apply({ changesetId: details.changesetId })).replayed, false);
});

test("pending changesets travel on request, and leave the remote once settled", async (world) => {
  const owner = await published(world);
  const clone = await writerOf(owner);
  const workspace = (await clone.view({ write: ["src"] })).write({ "src/a.txt": "proposed\n" });
  const { changesetId, commit } = await clone.db.collect({ workspace: workspace.dir });
  await clone.db.sync();
  assert.equal(refsOf(owner.bare, "refs/awbs/changesets"), "");
  assert.deepEqual((await clone.db.sync({ changesets: true })).changesetsSent, [changesetId]);
  owner.bare.git("update-ref", `refs/awbs/changesets/${"d".repeat(64)}`, commit);
  const { changesetsReceived, warnings } = await owner.db.sync({ changesets: true });
  assert.deepEqual(changesetsReceived, [changesetId]);
  assert.match(warnings[0].message, /dddd.* was passed over/);
  await owner.db.apply({ changesetId });
  assert.ok(!refsOf(owner.bare, "refs/awbs/changesets").includes(changesetId));
  await clone.db.sync();
  assert.deepEqual([refsOf(clone, "refs/awbs/changesets"), clone.read("src/a.txt")], ["", "proposed\n"]);
});

test.needs("git-lfs", which("git-lfs"), "LFS content travels both ways", async (world) => {
  world.place().git("lfs", "install", "--skip-repo");
  const attributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n";
  const owner = await published(world, { ".gitattributes": attributes, "data/a.bin": "first" });
  owner.git("remote", "set-url", "origin", relative(owner.dir, owner.bare.dir));
  owner.db = await owner.open();
  const clone = await writerOf(owner);
  assert.equal(clone.read("data/a.bin"), "first");
  await clone.land({ "data/b.bin": "landed" });
  const workspace = (await clone.view({ write: ["data"] })).write({ "data/c.bin": "pending" });
  const { changesetId } = await clone.db.collect({ workspace: workspace.dir });
  await clone.db.sync({ changesets: true });
  assert.deepEqual((await owner.db.sync({ changesets: true })).warnings, []);

  // With the remote gone, content can only come from what the sync brought.
  owner.git("config", "--unset", "awbs.remote");
  rmSync(owner.bare.dir, { recursive: true });
  await owner.db.apply({ changesetId });
  assert.deepEqual(owner.at("data").files(), { "a.bin": "first", "b.bin": "landed", "c.bin": "pending" });
  assert.match(owner.trusted("data/c.bin"), /^version https/);
});

test.needs("git-lfs", which("git-lfs"), "a .lfsconfig redirects no transfer", async (world) => {
  world.place().git("lfs", "install", "--skip-repo");
  const content = "long enough to be no pointer\n".repeat(9000);
  const owner = await published(world, { ".gitattributes": "*.bin filter=lfs -text\n", "a.bin": content });
  const other = world.place(world.freshPath("other"));
  world.place().git("init", "--quiet", "--bare", other.dir);
  await owner.land({ ".lfsconfig": `[lfs]\nurl = file://${other.dir}\npushurl = file://${other.dir}\n` });

  // Only the real remote has the content now.
  rmSync(owner.path(".git/lfs/objects"), { recursive: true });
  const workspace = await owner.view({ write: ["."] });
  assert.equal(workspace.read("a.bin"), content);

  workspace.write({ "b.bin": `${content}more` });
  const apply = () => owner.db.apply({ workspace: workspace.dir });
  assert.match((await refusal("E_REMOTE", apply())).hint, /git config lfs\.url/);
  owner.git("config", "lfs.url", `file://${owner.bare.dir}`);
  await apply();
  assert.ok(Object.values(owner.bare.at("lfs", "objects").files()).includes(`${content}more`));
  assert.ok(!existsSync(other.path("lfs")));
});

test("a remote that says nothing is given up, and the lock is free again", async (world) => {
  const repo = await world.database();
  const silent = createServer((socket) => socket.on("error", () => undefined).resume());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  world.onDispose(() => silent.close());
  repo.git("config", "awbs.remote", `git://127.0.0.1:${silent.address().port}/db`);
  repo.git("config", "awbs.remoteTimeout", "0.2");
  const db = await repo.open();
  assert.match((await refusal("E_REMOTE", db.openTask({ goal: "Wait" }))).message, /awbs\.remoteTimeout/);
  repo.git("config", "--unset", "awbs.remote");
  await db.openTask({ goal: "Go on" });
});

test("a slow transfer goes on, and one that stalls is given up", async (world) => {
  const throttle = (...limits) =>
    [process.execPath, fileURLToPath(new URL("../../support/throttle.cjs", import.meta.url)), ...limits]
      .map((word) => shellWord(String(word)))
      .join(" ");
  const large = () => ({ large: randomBytes(1_500_000).toString("base64") });
  const over = async (clone, setting, command) => {
    clone.git("config", `remote.origin.${setting}`, `link() { ${command}; }; link`);
    clone.git("config", "awbs.remoteTimeout", "3");
    return (clone.db = await clone.open({ env: clone.env ?? world.env }));
  };
  const push = async (...limits) => {
    const owner = await published(world);
    await over(owner, "receivepack", `${throttle(...limits)} | git receive-pack "$1"`);
    return () => owner.land(large());
  };
  const source = await published(world);
  const fetch = async (...limits) => {
    const clone = await cloneOf(source);
    await clone.db.join({ noHooks: true });
    const db = await over(clone, "uploadpack", `git upload-pack "$1" | ${throttle(...limits)}`);
    return () => db.sync();
  };
  const transfers = [
    await push(300_000),
    await fetch(300_000),
    await push(1e9, 99_999),
    await fetch(1e9, 99_999),
  ];
  const { commit } = await source.land(large());
  const [pushed, fetched, ...stalled] = await Promise.all(
    transfers.map((transfer, index) => (index < 2 ? transfer() : refusal("E_REMOTE", transfer()))),
  );
  assert.deepEqual([pushed.checkout, fetched.trustedCommit], ["updated", commit]);
  for (const { message } of stalled) assert.match(message, /Nothing moved for 3 s/);
  assert.equal(stalled[0].details.outcome, "unknown");
});

test("a failed transfer names its cause, with no progress meter and no token", async (world) => {
  const owner = await published(world);
  owner.bare.write({ "hooks/pre-receive": { executable: "#!/bin/sh\necho Closed today\nexit 1\n" } });
  const { message } = await refusal("E_REMOTE", owner.db.openTask({ goal: "Try" }));
  assert.deepEqual(message.split("\n  ").slice(1), [
    "remote: Closed today",
    "[remote rejected] (pre-receive hook declined)",
  ]);
  const server = createServer((socket) => socket.on("error", () => undefined).destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.onDispose(() => server.close());
  const remote = `http://s3cret@127.0.0.1:${server.address().port}/db`;
  assert.doesNotMatch(JSON.stringify(await refusal("E_REMOTE", owner.db.sync({ remote }))), /s3cret/);
});

test("a shallow clone joins and writes", async (world) => {
  const owner = await published(world);
  await owner.land({ "src/a.txt": "new\n" });
  const clone = await writerOf(owner, "--no-local", "--depth=1");
  await clone.land({ "src/b.txt": "shallow\n" });
  await owner.db.sync();
  assert.equal(owner.read("src/b.txt"), "shallow\n");
});

test.needs("Git 2.45", CURRENT_GIT, "SHA-256 and reftable repositories share a chain", async (world) => {
  world.usePrograms(CURRENT_GIT);
  const owner = await published(world, SAMPLE, { init: ["--object-format=sha256", "--ref-format=reftable"] });
  const clone = await writerOf(owner, "--ref-format=reftable");
  await clone.land({ "src/b.txt": "new\n" });
  assert.equal((await owner.db.sync()).received, 2);
  assert.equal(owner.read("src/b.txt"), "new\n");
});

test("a checkpoint in a file shows a rewind that the pin has accepted", async (world) => {
  const repo = await world.database();
  const [file, genesis] = [world.freshPath("checkpoint"), await repo.db.inspectLedger()];
  await repo.land({ "secret-name": "x" });
  assert.equal(repo.ok("ledger", "checkpoint", "--out", file).checkpoint.sequence, 2);
  const text = readFileSync(file, "utf8");
  assert.ok(!text.includes("secret-name"));
  await repo.land({ "src/a.txt": "new\n" });
  assert.equal(repo.ok("ledger", "verify", "--checkpoint", file).checkpoint.sequence, 2);

  const verifyText = (content) =>
    repo.db.verifyLedger({ checkpoint: world.place().write({ copy: content }).path("copy") });
  await verifyText(`\ufeff${text.replaceAll("\n", "\r\n")}\r\n`);
  await refusal("E_CORRUPT", verifyText(text.replace('"sequence": 2', '"sequence": 1')));
  await refusal("E_CORRUPT", repo.db.checkpointLedger({ out: repo.path("README.md") }));
  await refusal("E_NOT_FOUND", repo.db.verifyLedger({ checkpoint: world.freshPath("absent") }));
  await refusal("E_UNKNOWN_CHAIN", (await world.database()).db.verifyLedger({ checkpoint: file }));

  repo.rawGit("update-ref", "refs/awbs/ledger", genesis.commit);
  await repo.db.acceptLedger({ entry: genesis.entryHash });
  await refusal("E_LEDGER_REWOUND", repo.db.verifyLedger({ checkpoint: file }));
  await repo.land({ "src/b.txt": "another history\n" });
  await refusal("E_LEDGER_REWOUND", repo.db.verifyLedger({ checkpoint: file }));
  await refusal("E_LEDGER_REWOUND", repo.db.checkpointLedger({ out: file }));
  assert.ok(readFileSync(file, "utf8") === text);
});

test("a second remote gets checkpoints and none of the data", async (world) => {
  const repo = await world.database();
  const vault = world.place(world.freshPath("vault"));
  world.place().git("init", "--quiet", "--bare", vault.dir);
  repo.git("remote", "add", "vault", vault.dir);
  const genesis = await repo.db.inspectLedger();
  await refusal("E_NOT_FOUND", repo.db.verifyLedger({ checkpoint: "vault" }));
  await repo.db.checkpointLedger({ remote: "vault" });
  await repo.land({ "src/a.txt": "new\n" });
  const { ref } = await repo.db.checkpointLedger({ remote: "vault" });
  assert.equal((await repo.db.checkpointLedger({ remote: "vault" })).ref, ref);
  assert.match(vault.git("count-objects"), /^6 objects/);
  assert.equal((await repo.db.verifyLedger({ checkpoint: "vault" })).checkpoint.sequence, 2);

  repo.rawGit("update-ref", "refs/awbs/ledger", genesis.commit);
  await repo.db.acceptLedger({ entry: genesis.entryHash });
  await refusal("E_LEDGER_REWOUND", repo.db.verifyLedger({ checkpoint: "vault" }));
  await refusal("E_LEDGER_REWOUND", repo.db.checkpointLedger({ remote: "vault" }));
});
