// Each scenario sets a command up, and says what must hold however that command was cut short. `check` gets the
// command's answer, if it lived to give one; it then carries on as a user would, with no step by hand.
import assert from "node:assert/strict";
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

export const SCENARIOS = {
  async init(world, options) {
    const repo = world.repository(SAMPLE, options);
    const check = async (answer) => {
      const { chainId } = await (await repo.open()).init();
      if (answer?.ok) assert.equal(chainId, answer.chainId);
      await assertHealthy(repo);
    };
    return { place: repo, args: ["init"], check };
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
    return { place: repo, args: ["view", "create", "--out", out, "--write", "."], check };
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
    return { place: repo, args: ["view", "refresh", "--workspace", ws.dir], check };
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
    return { place: repo, args: ["view", "remove", "--force", "--workspace", ws.dir], check };
  },

  async "changeset collect"(world, options) {
    const repo = await world.database(SAMPLE, options);
    const ws = (await repo.view({ write: ["src"] })).write(EDITS);
    const check = async (answer) => {
      const [pending] = (await repo.db.listChangesets()).changesets;
      if (answer?.ok) assert.equal(pending.changesetId, answer.changesetId);
      await repo.db.apply({
        changesetId: (pending ?? (await repo.db.collect({ workspace: ws.dir }))).changesetId,
      });
      assert.deepEqual(repo.files(), EDITED);
      await assertHealthy(repo);
    };
    return { place: ws, args: ["changeset", "collect"], check };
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
    return { place: repo, args: ["apply", "--workspace", ws.dir], check };
  },
};
