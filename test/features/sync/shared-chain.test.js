import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import {
  assertLandedOnce,
  cloneOf,
  collectMany,
  ledgerOf,
  published,
  randomCuts,
  unreliableLink,
  writerOf,
} from "../../support/remotes.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

test("four clones apply at once while pushes are cut off, and each changeset lands once", async (world) => {
  const owner = await published(world);
  const link = await unreliableLink(owner.bare, randomCuts(1));
  const clones = [owner, await writerOf(owner), await writerOf(owner), await writerOf(owner)];
  const work = [];
  for (const [index, clone] of clones.entries()) {
    work.push(await collectMany(clone, `clone-${index}`, 3));
    clone.git("config", "remote.origin.pushurl", link.url);
  }
  await Promise.all(
    clones.map(async ({ db }, index) => {
      for (const changesetId of work[index]) assert.equal((await db.apply({ changesetId })).replayed, false);
    }),
  );
  await assertLandedOnce(owner, clones, 12);
  assert.ok(Object.values(link.cuts).some(Boolean));
});

test("a push whose answer is lost is settled by reading back, even under another's entries", async (world) => {
  const owner = await published(world);
  const fates = ["after", "during", "before"];
  owner.git("config", "remote.origin.pushurl", (await unreliableLink(owner.bare, () => fates.shift())).url);
  await owner.land({ "src/a.txt": "new\n" });
  assert.deepEqual([fates, (await owner.db.status()).entries], [[], 3]);
  owner.git("config", "--unset", "remote.origin.pushurl");

  // The other clone writes before this one hears anything.
  const clone = await writerOf(owner);
  const overtake = `cd ${clone.dir} && env -i PATH="$PATH" AWBS_HOME=${clone.env.AWBS_HOME} git awbs view create --read src`;
  owner.bare.write({ "hooks/post-receive": { executable: `#!/bin/sh\nrm "$0"\n${overtake}\n` } });
  owner.git("config", "remote.origin.pushurl", (await unreliableLink(owner.bare, () => "after")).url);
  const { view } = await owner.view({ write: ["src"] });
  assert.equal(view.replayed, false);
  const { received, entries } = await owner.db.sync();
  assert.deepEqual([received, entries], [1, 6]);
});

test("a push that is never confirmed is reported as unknown, and the retry lands once", async (world) => {
  const owner = await published(world);
  const [changesetId] = await collectMany(owner, "work", 1);
  owner.git("config", "remote.origin.pushurl", (await unreliableLink(owner.bare, () => "before")).url);
  assert.equal((await refusal("E_REMOTE", owner.db.apply({ changesetId }))).details.outcome, "unknown");
  owner.git("config", "--unset", "remote.origin.pushurl");
  await owner.db.apply({ changesetId });
  await assertLandedOnce(owner, [owner], 1);
});

test("after a kill between the push and the local ledger, the retry gets the first receipt", async (world) => {
  const owner = await published(world);
  const workspace = (await owner.view({ write: ["src"] })).write({ "src/a.txt": "new\n" });
  const before = ledgerOf(owner);
  const child = owner.start("sh", ["-c", 'read go; exec git awbs apply --workspace "$0"', workspace.dir]);
  // The kill comes while the remote holds its ref locks.
  const hook = `#!/bin/sh\n[ "$1" = prepared ] || exit 0\nrm "$0"\nkill -9 -${child.pid}\n`;
  owner.bare.write({ "hooks/reference-transaction": { executable: hook } });
  child.stdin.end("\n");
  assert.equal((await child.ended).signal, "SIGKILL");
  assert.equal(ledgerOf(owner), before);
  while (ledgerOf(owner.bare) === before) await new Promise((resolve) => setTimeout(resolve, 20));

  const { replayed, commit } = await owner.db.apply({ workspace: workspace.dir });
  assert.deepEqual([replayed, commit], [true, owner.bare.git("rev-parse", "main")]);
  assert.equal(owner.read("src/a.txt"), "new\n");
  assert.deepEqual((await owner.db.audit()).findings, []);
});

async function offlineClone(world) {
  const owner = await published(world);
  const clone = await writerOf(owner);
  const shared = await clone.view({ write: ["docs"] });
  clone.git("config", "--unset", "awbs.remote");
  return { owner, clone, shared };
}

test("a fork is reported with both heads, and --requeue makes the local work pending", async (world) => {
  const { owner, clone, shared } = await offlineClone(world);
  const early = (await clone.view({ write: ["notes"] })).write({ "notes/n": "n\n" });
  await clone.land({ "src/a.txt": "one\n", "src/new": "new\n" }, { message: "First" });
  await clone.land({ "src/a.txt": "two\n" }, { message: "Second" });
  await clone.land({ "lib/c.txt": "ours\n" }, { message: "Clashes" });
  await clone.land({ "README.md": "same\n" });
  await clone.db.revokeView({ viewId: shared.view.viewId });
  const late = (await clone.view({ write: ["late"] })).write({ "late/l": "l\n" });
  const orphan = await clone.db.collect({ workspace: late.dir });
  await owner.land({ "lib/c.txt": "theirs\n", "README.md": "same\n" });

  const [ours, theirs] = [await clone.db.inspectLedger(), await owner.db.inspectLedger()];
  const { message } = await refusal("E_FORKED", clone.db.sync());
  assert.ok(message.includes(ours.entryHash) && message.includes(theirs.entryHash));
  await refusal("E_FORKED", clone.db.join());
  assert.deepEqual([ledgerOf(clone), ledgerOf(owner.bare)], [ours.commit, theirs.commit]);

  const { requeued, checkout, warnings } = clone.ok("sync", "--requeue");
  assert.deepEqual([checkout, warnings, clone.files()], ["updated", [], owner.files()]);
  assert.equal(clone.git("rev-parse", requeued.archive), ours.commit);
  assert.deepEqual(
    requeued.changesets.map((changeset) => changeset.message),
    ["First\n\nSecond", "Clashes"],
  );
  assert.deepEqual(
    [requeued.views, requeued.left.map(({ type }) => type)],
    [[early.view.viewId], ["view-create"]],
  );
  assert.match(clone.git("for-each-ref", "refs/awbs/forks"), new RegExp(orphan.changesetId));
  assert.equal((await clone.db.inspectView({ viewId: shared.view.viewId })).state, "revoked");

  const [stacked, clashing] = requeued.changesets;
  const { hint } = await refusal("E_CONFLICT", clone.db.apply({ changesetId: clashing.changesetId }));
  assert.match(hint, /--from/);
  await clone.db.apply({ changesetId: stacked.changesetId });
  await clone.db.apply({ workspace: early.dir });
  await owner.db.sync();
  assert.deepEqual(
    ["src/a.txt", "src/new", "notes/n"].map((name) => owner.read(name)),
    ["two\n", "new\n", "n\n"],
  );
  assert.deepEqual((await clone.db.audit()).findings, []);
  assert.equal((await clone.db.sync({ requeue: true })).requeued, undefined);
});

test("--requeue carries over summaries, tasks and rejections, and its commands do the rest", async (world) => {
  const { owner, clone, shared } = await offlineClone(world);
  const { db } = clone;
  const refused = await db.collect({ workspace: shared.write({ "docs/no": "no\n" }).dir });
  await db.rejectChangeset({ changesetId: refused.changesetId, reason: "Unwanted" });
  const done = await db.openTask({ goal: "Done" });
  const { taskId } = await db.openTask({ goal: "Cites new work", link: [done.taskId] });
  const step = await clone.view({ write: ["notes"], task: done.taskId, step: "notes" });
  await db.citeTask({ taskId: done.taskId, paths: ["README.md"] });
  await db.closeTask({ taskId: done.taskId, note: "Finished" });
  const ws = await clone.view({ write: ["src"], task: taskId, step: "draft" });
  await db.apply({ workspace: ws.write({ "src/it's new": "new\n" }).dir });
  await db.citeTask({ taskId, paths: ["src/it's new"] });
  await db.closeTask({ taskId, note: "-1 for 'that'" });
  const described = ["README.md", "lib/c.txt", "src/it's new"];
  await db.setSummary({ path: "README.md", text: "First try" });
  await db.setSummaries({ summaries: described.map((path) => ({ path, text: "Ours", tags: ["t"] })) });
  await db.refreshView({ workspace: shared.dir });
  await db.setPolicy({ readOnly: ["*.lock"], guardAllBranches: true, preset: "docs", write: ["docs"] });
  const { publicKey } = await db.rotateKey({ label: "new laptop" });
  await owner.db.setSummary({ path: "lib/c.txt", text: "Theirs" });
  await owner.db.setPolicy({ readOnly: ["/vendor/"] });

  const { requeued } = await db.sync({ requeue: true });
  assert.deepEqual([requeued.summaries, requeued.tasks], [1, [done.taskId, taskId].sort()]);
  assert.equal((await db.getSummary({ path: "lib/c.txt" })).text, "Theirs");
  assert.equal((await db.inspectChangeset({ changesetId: refused.changesetId })).state, "rejected");
  assert.equal((await db.inspectView({ viewId: shared.view.viewId })).state, "revoked");
  const first = await db.showTask({ taskId: done.taskId });
  assert.deepEqual(
    [first.note, first.citations.map(({ path }) => path), first.steps.map(({ viewId }) => viewId)],
    ["Finished", ["README.md"], [step.view.viewId]],
  );
  assert.equal(
    requeued.left.map(({ type }) => type).join(" "),
    "task-cite task-close summary summary view-refresh policy policy key-rotate key-rotate",
  );

  await db.apply({ changesetId: requeued.changesets[0].changesetId });
  const script = requeued.left.map(({ command }) => command).join("\n");
  const { status, stderr } = clone.at("src").run("sh", ["-ec", script], { env: clone.env });
  assert.equal(status, 0, stderr);
  for (const path of described) assert.equal((await db.getSummary({ path })).text, "Ours");
  const second = await db.showTask({ taskId });
  assert.deepEqual(
    [second.note, second.citations[0].path, second.steps[0].step],
    ["-1 for 'that'", "src/it's new", "draft"],
  );
  const { policy } = await db.showPolicy();
  assert.deepEqual(
    [policy.readOnly, policy.guardAllBranches, policy.presets],
    [["/vendor/", "*.lock"], true, { docs: { write: ["docs"] } }],
  );
  await db.openTask({ goal: "Signed by the new key" });
  assert.equal((await db.inspectLedger()).entry.signer, publicKey);
});

test("a requeue that stops halfway loses nothing, and the next one finishes it", async (world) => {
  const { owner, clone } = await offlineClone(world);
  await clone.land({ "src/a.txt": "ours\n" });
  await clone.db.setSummary({ path: "README.md", text: "Ours" });
  await clone.db.closeTask({ taskId: (await clone.db.openTask({ goal: "Once" })).taskId, note: "Done" });
  await owner.land({ "lib/c.txt": "theirs\n" });
  clone.write({ "src/a.txt": "unsaved\n" });
  owner.bare.write({ "hooks/pre-receive": { executable: "#!/bin/sh\nexit 1\n" } });
  await refusal("E_REMOTE", clone.db.sync({ requeue: true }));
  owner.bare.write({ "hooks/pre-receive": null });
  assert.match((await clone.db.sync()).warnings[0].hint, /--requeue/);

  // A second fork, before the first is dealt with.
  clone.git("config", "--unset", "awbs.remote");
  const later = await clone.db.openTask({ goal: "Later" });
  await owner.db.openTask({ goal: "Meanwhile" });
  const second = await clone.db.sync({ requeue: true });
  assert.deepEqual(second.requeued.tasks, [later.taskId]);
  assert.match(second.warnings[0].hint, /--requeue/);

  const blocked = await clone.db.sync({ requeue: true });
  assert.deepEqual([blocked.checkout, clone.read("src/a.txt")], ["behind", "unsaved\n"]);
  clone.git("stash", "--quiet");
  const done = await clone.db.sync({ requeue: true });
  assert.deepEqual([done.checkout, done.warnings, done.entries], ["updated", [], blocked.entries]);
  assert.deepEqual(done.requeued, blocked.requeued);
  assert.equal((await clone.db.status()).pendingChangesets, 1);
});

test("--requeue does not take a side that a revoked key signed", async (world) => {
  const { owner, clone } = await offlineClone(world);
  await clone.db.revokeKey({ publicKey: (await owner.db.inspectLedger({ entry: "0" })).entry.signer });
  await owner.view({ write: ["src"] });
  const before = clone.git("for-each-ref");
  assert.match((await refusal("E_FORKED", clone.db.sync({ requeue: true }))).message, /has revoked/);
  assert.equal(clone.git("for-each-ref"), before);
});

test("a successor chain is published by sync, and other clones must pin it anew", async (world) => {
  const owner = await published(world);
  const member = await cloneOf(owner);
  await member.db.join({ noHooks: true });
  rmSync(join(world.home, "keys"), { recursive: true });
  const { chainId } = await owner.db.bootstrap({ succeed: true });
  await owner.land({ "src/a.txt": "new\n" });
  for (const call of [member.db.sync, member.db.join])
    assert.match((await refusal("E_UNKNOWN_CHAIN", call())).hint, /join --trust/);
  assert.equal((await member.db.status()).chainId, owner.chainId);
  await member.db.join({ trust: chainId });
  assert.deepEqual([(await member.db.status()).chainId, member.read("src/a.txt")], [chainId, "new\n"]);
});
