// Damaged input to the parsers of stored and piped data gives a coded error or a harmless result, never a crash.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { generateKey } from "../dist/authority/key-files.js";
import { decodePath, encodePath } from "../dist/base/paths.js";
import { readChangeset } from "../dist/changeset/store.js";
import { isSignedBy } from "../dist/crypto/signature.js";
import { loadSodium } from "../dist/crypto/sodium.js";
import { detachSignature, parseCommit } from "../dist/git/commit.js";
import { parseIndex } from "../dist/git/index-file.js";
import { parseJournal } from "../dist/git/journal.js";
import { encodeSortedTree, parseTree } from "../dist/git/tree.js";
import { AwbsError } from "../dist/index.js";
import { parseEntryCommit } from "../dist/ledger/entry.js";
import { mutate } from "./support/mutate.js";
import { seeded, seeds } from "./support/random.js";
import { test } from "./support/suite.js";

/** Returns how many of the damaged inputs were refused. */
async function fuzz(sample, parse) {
  let refused = 0;
  for (const seed of seeds(1500)) {
    try {
      await parse(mutate(seeded(seed), sample));
    } catch (error) {
      assert.ok(error instanceof AwbsError, `seed ${seed}: ${error.stack}`);
      refused++;
    }
  }
  return refused;
}

const raw = (repo, type, name) => repo.run("git", ["cat-file", type, name], { encoding: "buffer" }).stdout;

test("entries, commits, trees and changesets", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "new" });
  const { changesetId, commit } = await repo.db.collect({
    workspace: (await repo.view({ write: ["src"] })).write({ "src/b.txt": "x" }).dir,
  });
  const oid = "0".repeat(40);
  for (const [sample, parse] of [
    [raw(repo, "commit", "refs/awbs/ledger^"), (bytes) => parseEntryCommit(oid, bytes.toString())],
    [raw(repo, "commit", "main"), (bytes) => parseCommit(oid, bytes.toString())],
    [raw(repo, "tree", "main"), (bytes) => encodeSortedTree(parseTree(oid, bytes))],
    [
      raw(repo, "commit", commit),
      (bytes) => readChangeset({ commit: async () => parseCommit(oid, bytes.toString()) }, changesetId, oid),
    ],
  ]) {
    await parse(sample);
    assert.ok((await fuzz(sample, parse)) > 0);
  }
});

test("no damaged signature verifies", async (world) => {
  const [sodium, { signer }] = [await loadSodium(), await generateKey()];
  const armored = signer.sign("message");
  await fuzz(Buffer.from(armored), (bytes) =>
    assert.equal(
      isSignedBy(sodium, signer.publicKey, "message", bytes.toString()),
      bytes.toString() === armored,
    ),
  );
  const signed = raw(await world.database(), "commit", "refs/awbs/ledger");
  const intact = JSON.stringify(detachSignature(signed.toString()));
  await fuzz(signed, (bytes) =>
    assert.equal(JSON.stringify(detachSignature(bytes.toString())) === intact, bytes.equals(signed)),
  );
});

test("a damaged index is never believed, and a damaged journal still gives steps", async (world) => {
  const index = readFileSync(world.repository().path(".git/index"));
  await fuzz(index, (bytes) => assert.equal(parseIndex("sha1", bytes) !== undefined, bytes.equals(index)));
  const journal = JSON.stringify({
    steps: [{ startedAt: 1, locks: ["index.lock"] }],
    mirrors: true,
    checkout: { to: "0".repeat(40) },
  });
  await fuzz(Buffer.from(`\n${journal}\n${journal}`), (bytes) => {
    for (const { locks } of parseJournal(bytes.toString()).steps)
      assert.ok(locks.every((lock) => typeof lock === "string"));
  });
});

test("any bytes in a path from Git survive a round trip", () =>
  fuzz(Buffer.from("目录/caf\u00e9/\ufffd/😀"), (bytes) =>
    assert.deepEqual(encodePath(decodePath(bytes)), bytes),
  ));
