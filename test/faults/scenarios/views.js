import assert from "node:assert/strict";
import { SAMPLE } from "../../support/world.js";
import { assertHealthy, BUILDABLE, EDITED, EDITS, SETUP } from "./common.js";

export const scenarios = {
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

  async "view create --setup"(world, options) {
    const repo = await world.database(BUILDABLE, options);
    const check = async () => {
      const ws = await repo.view({ write: ["."], setup: SETUP });
      assert.deepEqual(ws.files(), { ...BUILDABLE, "deps/first": "1\n", "deps/last": "1\n" });
      await assertHealthy(repo);
    };
    return { repo, args: ["view", "create", "--write", ".", "--setup", SETUP], check };
  },
};
