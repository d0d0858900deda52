import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { controllerToken, recoverySecret, SECRETS, startSession } from "../../support/authority.js";
import { SAMPLE } from "../../support/world.js";
import { assertHealthy, EDITED, EDITS } from "./common.js";

/** Ends whatever is left of a session, as the hints say, and checks that the key still signs. */
async function assertKeySurvives(repo) {
  await repo.db.stopSession({ controllerToken }).catch(async (error) => {
    if (error.hint.includes("session recover")) await repo.db.recoverSession({ recoverySecret });
    else if (error.code !== "E_NOT_FOUND") throw error;
  });
  await assertHealthy(repo);
}

export const scenarios = {
  async init(world, options) {
    const repo = world.repository(SAMPLE, options);
    const check = async (answer) => {
      const { chainId } = await (await repo.open()).init();
      if (answer?.chainId) assert.equal(chainId, answer.chainId);
      await assertHealthy(repo);
    };
    return { repo, args: ["init"], check };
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
};
