// Each scenario sets a command up, and says what must hold however that command was cut short. `check` gets the
// command's answer, if it lived to give one; it then carries on as a user would, with no step by hand.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { controllerToken, recoverySecret, SECRETS, startSession } from "../support/authority.js";
import { ledgerOf, published, writerOf } from "../support/remotes.js";
import { SAMPLE } from "../support/world.js";

const EDITS = { "src/a.txt": "new\n", "src/b.txt": null, "src/deep/c.txt": "added\n" };
const { "src/b.txt": _deleted, ...EDITED } = { ...SAMPLE, ...EDITS };

/** The chain verifies, another cycle lands, and nothing is left for the audit to find. */
export async function assertHealthy(repo, options = {}) {
  const db = await repo.open(options);
  const { workspace } = await db.createView({ write: ["after"], noGit: true });
  repo.world.place(workspace).write({ after: "the fault" });
  const { checkout, checkoutReason, warnings } = await db.apply({ workspace });
  assert.deepEqual([checkout, checkoutReason, warnings], ["updated", null, []]);
  await db.verifyLedger({ deep: true });
  assert.deepEqual((await db.audit()).findings, []);
  repo.git("fsck", "--strict", "--no-dangling");
}

/** Ends whatever is left of a session, as the hints say, and checks that the key still signs. */
async function assertKeySurvives(repo) {
  await repo.db.stopSession({ controllerToken }).catch(async (error) => {
    if (error.hint.includes("session recover")) await repo.db.recoverSession({ recoverySecret });
    else if (error.code !== "E_NOT_FOUND") throw error;
  });
  await assertHealthy(repo);
}

/** The remote is another machine's business, so the fault stops short of it. */
async function publishedSafely(world, options) {
  const repo = await published(world, SAMPLE, options);
  for (const side of ["receive", "upload"])
    repo.git("config", `remote.origin.${side}pack`, `env -u LD_PRELOAD git ${side}-pack`);
  return repo;
}

export const SCENARIOS = {
  async init(world, options) {
    const repo = world.repository(SAMPLE, options);
    const check = async (answer) => {
      const { chainId } = await (await repo.open()).init();
      if (answer?.chainId) assert.equal(chainId, answer.chainId);
      await assertHealthy(repo);
    };
    return { repo, args: ["init"], check };
  },

  async "view create"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const out = world.freshPath("ws");
    const check = async (answer) => {
      const { views } = await repo.db.listViews();
      if (answer) assert.equal(views.length, answer.ok ? 1 : 0);
      if (views.length === 0) await repo.db.createView({ out, write: ["."] });
      assert.deepEqual(world.place(out).files(), SAMPLE);
      assert.equal((await repo.db.apply({ workspace: world.place(out).write(EDITS).dir })).changes.length, 3);
      await assertHealthy(repo);
    };
    return { repo, args: ["view", "create", "--out", out, "--write", "."], check };
  },

  async "view refresh"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const ws = (await repo.view({ write: ["."] })).write({ "README.md": "mine\n" });
    await repo.land(EDITS);
    const check = async (answer) => {
      const { viewId, changes } = await repo.db.collect({ workspace: ws.dir });
      const refreshed = viewId !== ws.view.viewId;
      if (answer) assert.equal(refreshed, answer.ok, JSON.stringify(answer));
      assert.deepEqual(
        [changes.length, ws.files()],
        [1, { ...(refreshed ? EDITED : SAMPLE), "README.md": "mine\n" }],
      );
      await repo.db.refreshView({ workspace: ws.dir });
      assert.equal(ws.git("status", "--porcelain"), " M README.md");
      assert.equal((await repo.db.apply({ workspace: ws.dir })).changes.length, 1);
      await assertHealthy(repo);
    };
    return { repo, args: ["view", "refresh", "--workspace", ws.dir], check };
  },

  async "view grant"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const work = { "src/a.txt": "mine\n", "lib/c.txt": "unseen\n" };
    const ws = (await repo.view({ write: ["src"] })).write(work);
    const check = async (answer) => {
      const { viewId, status } = await repo.db.collect({ workspace: ws.dir });
      const granted = viewId !== ws.view.viewId;
      if (answer) assert.equal(granted, answer.ok, JSON.stringify(answer));
      assert.deepEqual([status, ws.has("docs/guide.md")], [granted ? "valid" : "invalid", granted]);
      await repo.db.grantView({ workspace: ws.dir, read: ["docs"], write: ["lib"] });
      assert.equal(ws.git("status", "--porcelain"), " M lib/c.txt\n M src/a.txt");
      await repo.db.apply({ workspace: ws.dir });
      assert.deepEqual(repo.files(), { ...SAMPLE, ...work });
      await assertHealthy(repo);
    };
    return {
      repo,
      args: ["view", "grant", "--workspace", ws.dir, "--read", "docs", "--write", "lib"],
      check,
    };
  },

  async "view remove"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const ws = (await repo.view({ write: ["src"], mode: "lenient" })).write({ ...EDITS, notes: "dropped" });
    const check = async (answer) => {
      if (ws.has(".")) assert.ok(!answer?.ok);
      await repo.db.removeView({ viewId: ws.view.viewId, force: true });
      assert.ok(!ws.has(".") && Object.values(repo.at(".git/awbs/trash").files()).includes("dropped"));
      const [{ changesetId }, ...others] = (await repo.db.listChangesets()).changesets;
      await repo.db.apply({ changesetId });
      assert.deepEqual([others, repo.files()], [[], EDITED]);
      await assertHealthy(repo);
    };
    return { repo, args: ["view", "remove", "--force", "--workspace", ws.dir], check };
  },

  async "changeset collect"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const ws = (await repo.view({ write: ["src"] })).write(EDITS);
    const check = async (answer) => {
      const [pending] = (await repo.db.listChangesets()).changesets;
      if (answer?.ok) assert.equal(pending.changesetId, answer.changesetId ?? pending.changesetId);
      await repo.db.apply({
        changesetId: (pending ?? (await repo.db.collect({ workspace: ws.dir }))).changesetId,
      });
      assert.deepEqual(repo.files(), EDITED);
      await assertHealthy(repo);
    };
    return { repo, place: ws, args: ["changeset", "collect"], check };
  },

  async apply(world, options) {
    const repo = await world.database(SAMPLE, options);
    const ws = (await repo.view({ write: ["src"] })).write(EDITS);
    const check = async (answer) => {
      const landed = (await repo.db.status()).entries === 3;
      if (answer) assert.equal(landed, answer.ok, JSON.stringify(answer));
      assert.equal((await repo.db.apply({ workspace: ws.dir })).replayed, landed);
      assert.deepEqual(repo.files(), EDITED);
      await assertHealthy(repo);
    };
    return { repo, args: ["apply", "--workspace", ws.dir], check };
  },

  async "view refresh --merge"(world, options) {
    const repo = await world.database({ ...SAMPLE, "lib/c.txt": "1\n2\n3\n4\n5\n" }, options);
    const ws = (await repo.view({ write: ["."] })).write({ "lib/c.txt": "mine\n2\n3\n4\n5\n", mine: "new" });
    await repo.land({ ...EDITS, "lib/c.txt": "1\n2\n3\n4\ntheirs\n" });
    const check = async (answer) => {
      const { views } = await repo.db.listViews();
      if (answer?.viewId)
        assert.deepEqual(
          views.map(({ viewId }) => viewId),
          [answer.viewId],
        );
      await repo.db.refreshView({ workspace: ws.dir, merge: true });
      assert.equal(ws.git("status", "--porcelain"), " M lib/c.txt\n?? mine");
      await repo.db.apply({ workspace: ws.dir });
      assert.deepEqual(repo.files(), { ...EDITED, "lib/c.txt": "mine\n2\n3\n4\ntheirs\n", mine: "new" });
      await assertHealthy(repo);
    };
    return { repo, args: ["view", "refresh", "--merge", "--workspace", ws.dir], check };
  },

  async "run --resume"(world, options) {
    const repo = await world.database({ ...SAMPLE, "lib/c.txt": "1\n2\n3\n4\n5\n" }, options);
    const first = ["sh", "-c", "sed -i s/1/mine/ lib/c.txt; echo talk > ~/chat"];
    const { runId } = await repo.db.run({ write: ["."], files: "mount", command: first });
    await repo.land({ ...EDITS, "lib/c.txt": "1\n2\n3\n4\ntheirs\n" });
    const command = ["sh", "-c", "cat ~/chat > said"];
    const check = async (answer) => {
      if (answer?.ok) assert.ok(answer.commit, JSON.stringify(answer));
      if (!repo.trusted("said"))
        await repo.db.run({ resume: runId, refresh: true, merge: true, apply: true, command });
      await assertHealthy(repo);
      const merged = { "lib/c.txt": "mine\n2\n3\n4\ntheirs\n", said: "talk\n", after: "the fault" };
      assert.deepEqual(repo.files(), { ...EDITED, ...merged });
    };
    return {
      repo,
      args: ["run", "--resume", runId, "--refresh", "--merge", "--apply", "--", ...command],
      check,
    };
  },

  async "db clean-rebuild"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const { changesetId } = await repo.db.collect({
      workspace: (await repo.view({ write: ["src"] })).write(EDITS).dir,
    });
    repo.write({ untracked: "mine" });
    const backups = () =>
      readdirSync(world.root)
        .filter((name) => name.includes(".backup-"))
        .map((name) => world.place().at(name));
    const check = async (answer) => {
      if (!answer?.ok) await (await (repo.has(".") ? repo : backups()[0]).open()).cleanRebuild();
      assert.equal(backups().filter((backup) => backup.has("untracked")).length, 1);
      await (await repo.open()).apply({ changesetId });
      assert.deepEqual(repo.files(), EDITED);
      await assertHealthy(repo);
    };
    return { repo, args: ["db", "clean-rebuild"], check };
  },

  async "session start"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const args = ["authority", "session", "start", "--control-stdin"];
    return { repo, args, input: JSON.stringify(SECRETS), check: () => assertKeySurvives(repo) };
  },

  async "session stop"(world, options, faultyEnv) {
    const repo = await world.database(SAMPLE, options);
    await startSession(repo, SECRETS, await repo.open({ env: { ...world.env, ...faultyEnv } }));
    const args = ["authority", "session", "stop", "--control-token-stdin"];
    return { repo, args, input: controllerToken, check: () => assertKeySurvives(repo) };
  },

  async "key rotate"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const check = async (answer) => {
      await assertHealthy(repo);
      if (answer?.publicKey) assert.equal((await repo.db.inspectLedger()).entry.signer, answer.publicKey);
    };
    return { repo, args: ["authority", "key", "rotate"], check };
  },

  async sync(world, options) {
    const repo = await publishedSafely(world, options);
    await (await writerOf(repo)).land(EDITS);
    const check = async () => {
      await repo.db.sync();
      assert.deepEqual([ledgerOf(repo), repo.files()], [ledgerOf(repo.bare), EDITED]);
      await assertHealthy(repo);
    };
    return { repo, args: ["sync"], check };
  },

  async "apply through a remote"(world, options) {
    const repo = await publishedSafely(world, options);
    const ws = (await repo.view({ write: ["src"] })).write(EDITS);
    const check = async (answer) => {
      const { replayed } = await repo.db.apply({ workspace: ws.dir });
      assert.ok(replayed || !answer?.ok);
      assert.deepEqual(
        [(await repo.db.status()).entries, ledgerOf(repo), repo.files()],
        [3, ledgerOf(repo.bare), EDITED],
      );
      await assertHealthy(repo);
    };
    return { repo, args: ["apply", "--workspace", ws.dir], check };
  },
};
