import assert from "node:assert/strict";
import { SAMPLE } from "../../support/world.js";
import { assertHealthy, BUILDABLE, EDITED, EDITS, SETUP } from "./common.js";

/** It fails, and so lands nothing, unless the layer is whole. */
const USE_LAYER = ["sh", "-ec", "cat deps/first deps/last > built"];

const resumeWithNewSetup = (files) => async (world, options) => {
  const repo = await world.database(BUILDABLE, options);
  const first = ["sh", "-c", "echo mine > lib/c.txt"];
  const { runId } = await repo.db.run({ write: ["."], files, setup: SETUP, command: first });
  await repo.land({ "package-lock.json": "2\n" });
  const check = async (answer) => {
    if (answer?.ok) assert.notEqual(answer.commit, null, JSON.stringify(answer));
    if (!repo.trusted("built"))
      await repo.db.run({ resume: runId, refresh: true, apply: true, command: USE_LAYER });
    await assertHealthy(repo);
    const landed = { "package-lock.json": "2\n", "lib/c.txt": "mine\n", built: "2\n2\n", after: "the fault" };
    assert.deepEqual(repo.files(), { ...BUILDABLE, ...landed });
  };
  return { repo, args: ["run", "--resume", runId, "--refresh", "--apply", "--", ...USE_LAYER], check };
};

export const scenarios = {
  async "run --resume"(world, options) {
    const repo = await world.database({ ...SAMPLE, "lib/c.txt": "1\n2\n3\n4\n5\n" }, options);
    const first = ["sh", "-c", "sed -i s/1/mine/ lib/c.txt; echo talk > ~/chat"];
    const { runId } = await repo.db.run({ write: ["."], files: "mount", command: first });
    await repo.land({ ...EDITS, "lib/c.txt": "1\n2\n3\n4\ntheirs\n" });
    const command = ["sh", "-c", "cat ~/chat > said"];
    const check = async (answer) => {
      if (answer?.ok) assert.notEqual(answer.commit, null, JSON.stringify(answer));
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

  async "run --setup"(world, options) {
    const repo = await world.database(BUILDABLE, options);
    const command = ["sh", "-ec", `${USE_LAYER[2]}; mkdir -p src/deep; echo added > src/deep/c.txt`];
    const check = async (answer) => {
      if (answer?.ok) assert.notEqual(answer.commit, null, JSON.stringify(answer));
      const again = await repo.db.run({ write: ["."], files: "mount", setup: SETUP, apply: true, command });
      assert.deepEqual([again.run.exitStatus, again.warnings], [0, []]);
      await assertHealthy(repo);
      const landed = { built: "1\n1\n", "src/deep/c.txt": "added\n", after: "the fault" };
      assert.deepEqual(repo.files(), { ...BUILDABLE, ...landed });
    };
    const flags = ["--write", ".", "--files", "mount", "--setup", SETUP, "--apply"];
    return { repo, args: ["run", ...flags, "--", ...command], check };
  },

  "run --resume, mounted, with a new setup": resumeWithNewSetup("mount"),
  "run --resume, copied, with a new setup": resumeWithNewSetup("copy"),
};
