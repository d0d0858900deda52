// Damaged input to the parsers of stored and piped data gives a coded error or a harmless result, never a crash.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { decodePath, encodePath } from "../../dist/base/paths.js";
import { loadChangeset } from "../../dist/changeset/store.js";
import { isSignedBy } from "../../dist/crypto/signature.js";
import { loadSodium } from "../../dist/crypto/sodium.js";
import { detachSignature, parseCommit } from "../../dist/git/commit.js";
import { parseIndex } from "../../dist/git/index-file.js";
import { parseJournal } from "../../dist/git/journal.js";
import { Git } from "../../dist/git/run.js";
import { encodeSortedTree, parseTree } from "../../dist/git/tree.js";
import { AwbsError } from "../../dist/index.js";
import { generateKey } from "../../dist/keys/files.js";
import { parseEntryCommit } from "../../dist/ledger/entry.js";
import { Channel } from "../../dist/rpc/channel.js";
import { readBody, readEnvelope } from "../../dist/rpc/messages.js";
import { frame, message } from "../support/authority.js";
import { mutate } from "../support/mutate.js";
import { seeded, seeds } from "../support/random.js";
import { test } from "../support/suite.js";

const SEEDS = seeds(1500);
/** For attempts that start Git. */
const FEW_SEEDS = SEEDS.slice(0, SEEDS.length / 30);

async function countRefusals(chosen, attempt) {
  let refused = 0;
  for (const seed of chosen) {
    try {
      await attempt(seeded(seed));
    } catch (error) {
      const isCoded = error instanceof AwbsError && error.code !== "E_INTERNAL";
      assert.ok(isCoded, `seed ${seed}: ${(error.cause ?? error).stack}`);
      refused++;
    }
  }
  return refused;
}

/** Returns how many of the damaged inputs were refused. */
const fuzz = (sample, parse, chosen = SEEDS) =>
  countRefusals(chosen, (random) => parse(mutate(random, sample)));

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
      (bytes) => loadChangeset({ commit: async () => parseCommit(oid, bytes.toString()) }, changesetId, oid),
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

test("RPC frames, and calls and replies in sound frames", async () => {
  const chainId = "ab".repeat(32);
  for (const [direction, schema, value] of [
    [
      "call",
      "RpcCall",
      { call: "execute", chainId, request: { name: "apply", params: { changesetId: chainId } } },
    ],
    ["reply", "RpcReply", { error: { code: "E_LOCKED", message: "Locked.", hint: "Wait." }, last: true }],
  ]) {
    const framed = (body) =>
      Buffer.concat([message(body, { token: "t" }), frame(5), frame(3, "data"), frame(4)]);
    const read = async (bytes) => {
      const channel = new Channel(Readable.from([bytes]), new PassThrough());
      await readBody(channel, schema, await readEnvelope(channel, direction));
      await Readable.from(channel.readData()).toArray();
    };
    await read(framed(value));
    assert.ok((await fuzz(framed(value), read)) > 0);
    assert.ok((await fuzz(Buffer.from(JSON.stringify(value)), (body) => read(framed(body.toString())))) > 0);
  }
});

test("a damaged export is refused, or is still the same changeset", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({
    "src/a.txt": "new\n",
    "src/b.txt": null,
    "src/c": "\0",
  });
  const { changesetId } = await repo.db.collect({
    workspace: ws.dir,
    message: "Edit",
    meta: { by: "agent" },
  });
  const { file } = await repo.db.exportChangeset({ changesetId, out: world.freshPath("export") });
  const load = async (bytes) => {
    writeFileSync(file, bytes);
    assert.equal((await repo.db.importChangeset({ file })).changesetId, changesetId);
  };
  const sample = readFileSync(file);
  await load(sample);
  assert.ok((await fuzz(sample, load, FEW_SEEDS)) > 0);
});

/** Runs `work` while one piece of Git's output, chosen by `random`, is damaged. That Git then ends. */
async function withDamagedGit(random, work) {
  const { start } = Git.prototype;
  let intact = random.below(25);
  Git.prototype.start = function (...args) {
    const child = start.apply(this, args);
    const push = child.stdout.push.bind(child.stdout);
    child.stdout.push = (chunk) => {
      if (!chunk || intact-- !== 0) return push(chunk);
      child.stdin.end();
      return push(mutate(random, chunk));
    };
    return child;
  };
  return work().finally(() => (Git.prototype.start = start));
}

test("Git's output", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "guide\nnew\n", "src/b.txt": null });
  const { dir: workspace } = (await repo.view({ write: ["src"] })).write({ "src/c.txt": "c" });
  const { changesetId } = await repo.db.collect({ workspace });
  const uses = [
    (db) => db.status(),
    (db) => db.audit(),
    (db) => db.log({ path: "src" }),
    (db) => db.verifyLedger({ deep: true }),
    (db) => db.rebuildIndex(),
    (db) => db.query({ grep: "guide" }),
    (db) => db.listChangesets(),
    (db) => db.diffChangeset({ changesetId }),
    (db) => db.apply({ workspace, dryRun: true }),
  ];
  const attempt = (random) =>
    withDamagedGit(random, async () => {
      const db = await repo.open();
      await random
        .pick(uses)(db)
        .finally(() => db.close());
    });
  assert.ok((await countRefusals(FEW_SEEDS, attempt)) > 0);
  await repo.db.verifyLedger({ deep: true });
});
