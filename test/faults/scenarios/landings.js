import assert from "node:assert/strict";
import { addCheck, BUILD, propose } from "../../support/checks.js";
import { SAMPLE } from "../../support/world.js";
import { assertHealthy, EDITED, EDITS } from "./common.js";

const LINES = { ...SAMPLE, "lib/c.txt": "1\n2\n3\n4\n5\n" };
const [TOP, BOTTOM, BOTH] = ["top\n2\n3\n4\n5\n", "1\n2\n3\n4\nbottom\n", "top\n2\n3\n4\nbottom\n"];

export const scenarios = {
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

  async "apply --merge"(world, options) {
    const repo = await world.database(LINES, options);
    const changesetId = await propose(repo, { ...EDITS, "lib/c.txt": TOP });
    await repo.land({ "lib/c.txt": BOTTOM });
    const check = async (answer) => {
      const { replayed } = await repo.db.apply({ changesetId, merge: true });
      if (answer) assert.equal(replayed, answer.ok, JSON.stringify(answer));
      assert.deepEqual(repo.files(), { ...EDITED, "lib/c.txt": BOTH });
      await assertHealthy(repo);
    };
    return { repo, args: ["apply", changesetId, "--merge"], check };
  },

  async "apply through the queue"(world, options) {
    const repo = await world.database(LINES, options);
    await addCheck(repo, BUILD);
    const changesetIds = [];
    for (const files of [{ ...EDITS, "lib/c.txt": TOP }, { "lib/c.txt": BOTTOM }, { broken: "BAD\n" }])
      changesetIds.push(await propose(repo, files));
    const check = async (answer) => {
      assert.equal(repo.trusted("broken"), "");
      const { results } = await repo.db.apply({ changesetIds, merge: true });
      assert.deepEqual(
        results.map(({ error }) => error?.code),
        [undefined, undefined, "E_CHECK_FAILED"],
      );
      for (const [index, { ok, commit, error }] of (answer?.results ?? []).entries()) {
        if (ok) assert.equal(commit, results[index].commit);
        else if (index < 2) assert.notEqual(error.code, "E_CHECK_FAILED", "a good changeset was blamed");
      }
      const { entries } = await repo.db.log();
      assert.equal(entries.filter(({ type }) => type === "apply").length, 2);
      await assertHealthy(repo);
      assert.deepEqual(repo.files(), { ...EDITED, "lib/c.txt": BOTH, after: "the fault" });
      assert.deepEqual((await repo.db.status()).queue, []);
    };
    return { repo, args: ["apply", "--merge", ...changesetIds], refusal: "E_CHECK_FAILED", check };
  },

  async "apply on a branch"(world, options) {
    const repo = await world.database(SAMPLE, options);
    repo.git("switch", "--quiet", "--create", "feature");
    repo.commit({ mine: "mine\n" });
    const ws = (await repo.view({ write: ["src"], branch: "feature" })).write(EDITS);
    const check = async (answer) => {
      // Any command that writes moves the branch for a process that died.
      await repo.db.openTask({ goal: "Go on" });
      const landed = (await repo.db.log()).entries.some(({ type }) => type === "apply");
      if (answer) assert.equal(landed, answer.ok, JSON.stringify(answer));
      if (landed && answer?.checkout !== "behind")
        assert.deepEqual(repo.files(), { ...EDITED, mine: "mine\n" });
      assert.equal((await repo.db.apply({ workspace: ws.dir })).replayed, landed);
      assert.deepEqual(
        [repo.files(), repo.git("status", "--porcelain")],
        [{ ...EDITED, mine: "mine\n" }, ""],
      );
      assert.equal(repo.git("rev-list", "--count", "--grep=Awbs-Changeset", "feature"), "1");
      repo.git("switch", "--quiet", "main");
      assert.deepEqual(repo.files(), SAMPLE);
      await assertHealthy(repo);
    };
    return { repo, args: ["apply", "--workspace", ws.dir], check };
  },
};
