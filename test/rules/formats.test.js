import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { addSignedCommit, appendEntry } from "../../dist/authority/append.js";
import { canonicalJson, sha256 } from "../../dist/base/hash.js";
import { unsignedEntryCommit } from "../../dist/ledger/entry.js";
import { RULES } from "../../dist/rules/formats.js";
import { forgeEntry } from "../support/forge.js";
import { PROJECT } from "../support/programs.js";
import { test } from "../support/suite.js";
import { refusal } from "../support/world.js";

/** A copy of the built library in which `file` has `from` replaced, as a later release might have it. */
async function laterRelease(world, file, from, to) {
  const root = world.freshPath("release");
  fs.cpSync(join(PROJECT, "dist"), join(root, "dist"), {
    recursive: true,
    filter: (path) => !path.includes("bundle"),
  });
  for (const name of ["node_modules", "package.json", "hooks", "templates"])
    fs.symlinkSync(join(PROJECT, name), join(root, name));
  const source = fs.readFileSync(join(root, "dist", file), "utf8");
  assert.ok(source.includes(from));
  fs.writeFileSync(join(root, "dist", file), source.replace(from, to));
  const { openDatabase } = await import(join(root, "dist/index.js"));
  return async (repo) => {
    const db = await openDatabase(repo.dir, { env: world.env });
    world.onDispose(() => db.close());
    return db;
  };
}

test("a name that a later release reserves is refused from then on, and old entries with it stay valid", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/notes.txt": "by an agent\n" });
  repo.write({ "lib/notes.txt": "by hand\n" }).git("add", "lib");
  await repo.db.commit({ message: "Notes" });
  const open = await laterRelease(world, "base/paths.js", "reserved: [", "reserved: [/notes\\.txt$/,");
  repo.db = await open(repo);

  assert.equal((await repo.db.verifyLedger({ deep: true })).entries, 4);
  await refusal("E_SCOPE_VIOLATION", repo.land({ "docs/notes.txt": "new\n" }));
});

test("names that later Unicode tables take for one do not make an old entry invalid", async (world) => {
  const repo = await world.database({ "src/甲.txt": "read-only\n" });
  const add = async (name) => {
    const workspace = await repo.view({ write: ["src"], read: ["src/甲.txt"] });
    return repo.db.apply({ workspace: workspace.write({ [name]: "new\n" }).dir });
  };
  await add("src/乙.txt");
  const open = await laterRelease(
    world,
    "base/paths.js",
    'name.normalize("NFD")',
    'name.replace(/[乙丙]/g, "甲")',
  );
  repo.db = await open(repo);

  assert.equal((await repo.db.verifyLedger({ deep: true })).entries, 3);
  await refusal("E_SCOPE_VIOLATION", add("src/丙.txt"));
});

test("the stored rules fold names alike on every version of Node, and rest on pinned libraries", () => {
  const characters = Array.from({ length: 0xd800 }, (_, code) => String.fromCharCode(code));
  assert.equal(
    sha256(characters.map(RULES[1].foldName).join(" ")),
    "c06661379e203a51104c9fd21e3b398583c674ff5d7ea130be49c897f396c9f1",
  );
  // Another version may match patterns or order keys differently. To upgrade one, keep this version for the rules.
  const { dependencies } = JSON.parse(fs.readFileSync(join(PROJECT, "package.json"), "utf8"));
  assert.deepEqual([dependencies.ignore, dependencies.canonicalize], ["7.0.18", "3.0.0"]);
});

test("an entry cannot go back to an older format, and one of a newer format asks for an upgrade", async (world) => {
  for (const [formatVersion, code] of [
    [1, "E_LEDGER_INVALID"],
    [3, "E_FORMAT_TOO_NEW"],
  ]) {
    const repo = await world.database();
    await forgeEntry(repo, async ({ head, batch, signer, time }) => {
      const draft = { operation: { type: "rebuild" }, trustedCommit: head.entry.trustedCommit, time };
      const { entry, tree } = await appendEntry(batch, head, draft, signer);
      const json = canonicalJson({ ...entry, formatVersion });
      return addSignedCommit(
        batch,
        unsignedEntryCommit({ entry, tree, hash: sha256(json) }, json, head),
        signer,
      );
    });
    await refusal(code, repo.db.verifyLedger());
  }
});

test("format 1 has none of the later terms", () => {
  const contract = { viewId: "1", mode: "strict", scope: { write: ["."] } };
  assert.ok(RULES[1].canExpress({ type: "view-create", contract }));
  assert.ok(!RULES[1].canExpress({ type: "view-create", contract: { ...contract, later: true } }));
  assert.ok(!RULES[1].canExpress({ type: "later" }));
});

test("a view that has landed can be revoked, which ends its refreshes and keeps its landing on record", async (world) => {
  const repo = await world.database();
  const { taskId } = await repo.db.openTask({ goal: "Edit" });
  const workspace = (await repo.view({ write: ["src"], task: taskId })).write({ "src/a.txt": "landed\n" });
  const { viewId } = workspace.view;
  await repo.db.apply({ workspace: workspace.dir });

  assert.equal((await repo.db.revokeView({ viewId })).replayed, false);
  assert.equal((await repo.db.revokeView({ viewId })).replayed, true);
  await refusal("E_VIEW_REVOKED", repo.db.refreshView({ workspace: workspace.dir }));
  assert.equal((await repo.db.inspectView({ viewId })).state, "revoked");
  assert.equal((await repo.db.showTask({ taskId })).steps[0].status, "landed");
  assert.equal(repo.trusted("src/a.txt"), "landed\n");
  await repo.db.verifyLedger({ deep: true });
});
