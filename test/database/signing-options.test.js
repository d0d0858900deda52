// Each method that signs must honour the options that all of them share.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { DESCRIPTORS, METHOD_NAMES } from "../../dist/database/descriptors.js";
import { optionsSchemas } from "../../dist/format/generated/options.js";
import { controllerToken, startSession } from "../support/authority.js";
import { test } from "../support/suite.js";
import { refusal } from "../support/world.js";

const KEY = "ab".repeat(32);

const edited = async (repo, options) =>
  (await repo.view({ write: ["src"], ...options })).write({
    "src/a.txt": `${repo.world.freshPath("edit")}\n`,
  });
const pending = async (repo) => (await repo.db.collect({ workspace: (await edited(repo)).dir })).changesetId;
const task = async ({ db }) => (await db.openTask({ goal: "A goal" })).taskId;

/** For each method, sets up a call that would sign, and returns its options. */
const CALLS = {
  addCheck: () => ({ name: "docs", paths: ["/docs/"], command: ["true"] }),
  addKey: () => ({ publicKey: "cd".repeat(32) }),
  adopt(repo) {
    repo.git("switch", "-qc", "side");
    repo.commit({ "side.txt": "side\n" });
    repo.git("switch", "-q", "main");
    return { revision: "side" };
  },
  apply: async (repo) => ({ workspace: (await edited(repo)).dir }),
  citeTask: async (repo) => ({ taskId: await task(repo), paths: ["src"] }),
  cleanRebuild: () => ({}),
  closeTask: async (repo) => ({ taskId: await task(repo) }),
  commit(repo) {
    repo.write({ "README.md": "changed\n" });
    return { all: true, message: "Mine" };
  },
  createView: () => ({ write: ["src"] }),
  grantView: async (repo) => ({ workspace: (await edited(repo)).dir, write: ["lib"] }),
  openTask: () => ({ goal: "Another goal" }),
  async refreshView(repo) {
    const { dir } = await edited(repo);
    await repo.land({ "src/b.txt": "moved on\n" });
    return { workspace: dir };
  },
  rejectChangeset: async (repo) => ({ changesetId: await pending(repo) }),
  removeCheck: ({ db }) =>
    db.addCheck({ name: "lib", paths: ["/docs/"], command: ["true"] }).then(({ name }) => ({ name })),
  removeView: async (repo) => ({ viewId: (await repo.view({ write: ["src"] })).view.viewId }),
  async restore(repo) {
    await repo.land({ "README.md": "to be undone\n" });
    return { path: "README.md", to: "HEAD~1" };
  },
  revert: async (repo) => ({ changesetId: (await repo.land({ "new.txt": "new\n" })).changesetId }),
  revokeKey: async ({ db }) => ({ publicKey: (await db.addKey({ publicKey: KEY })).publicKey }),
  revokeView: async (repo) => ({ viewId: (await edited(repo)).view.viewId }),
  rotateKey: () => ({}),
  run: () => ({ write: ["src"], noSandbox: true, apply: true, command: ["sh", "-c", "echo ran > src/ran"] }),
  setPolicy: () => ({ readOnly: ["/docs/"] }),
  setSummaries: () => ({ summaries: [{ path: "src", text: "Sources" }] }),
  setSummary: () => ({ path: "lib", text: "A library" }),
};

// startRun returns before its run has ended, so it has tests of its own.
const SIGNING = METHOD_NAMES.filter(
  (name) => name !== "startRun" && optionsSchemas[DESCRIPTORS[name].options].properties.operationId,
);

/** Every ref, object, key and workspace. */
const stored = (repo) => [
  repo.git("for-each-ref"),
  repo.git("count-objects", "-v"),
  repo.git("status", "--porcelain"),
  readdirSync(repo.world.home, { recursive: true }).filter((path) => /^(keys|workspaces)\/./.test(path)),
];

test("every method that signs has a call here", () => assert.deepEqual(Object.keys(CALLS).sort(), SIGNING));

for (const [name, prepare] of Object.entries(CALLS)) {
  test(`${name} honours dryRun, expect and operationId`, async (world) => {
    const repo = await world.database();
    const stale = repo.git("rev-parse", "HEAD");
    await repo.land({ "lib/c.txt": "later\n" });
    const options = await prepare(repo);
    const before = stored(repo);
    assert.equal((await repo.db[name]({ ...options, dryRun: true })).dryRun, true);
    assert.deepEqual(stored(repo), before);

    const { entries, trustedCommit } = await repo.db.status();
    await refusal("E_CONFLICT", repo.db[name]({ ...options, expect: stale }));
    assert.equal((await repo.db.status()).entries, entries);

    const once = { ...options, expect: trustedCommit, operationId: "once" };
    const first = await repo.db[name](once);
    const again = await (await repo.open())[name](once);
    assert.deepEqual([first.replayed, again.replayed, again.entryHash], [false, true, first.entryHash]);
  });
}

test("every method that signs takes the token of its call to the session", async (world) => {
  const repo = await world.database();
  const stranger = repo.db;
  await startSession(repo);
  repo.db = await repo.open({ controllerToken });
  for (const [name, prepare] of Object.entries(CALLS).filter(([method]) => method !== "cleanRebuild")) {
    const options = await prepare(repo);
    const refused = await stranger[name](options).then(
      ({ warnings }) => warnings[0],
      (error) => error,
    );
    assert.equal(refused?.code, "E_UNAUTHORIZED", name);
    assert.ok((await stranger[name]({ ...options, controllerToken })).entryHash, name);
  }
});
