import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { deflateSync } from "node:zlib";
import { addSignedCommit, appendEntry } from "../../dist/authority/append.js";
import { hashJson } from "../../dist/base/hash.js";
import { encodeCommit, ownCommit } from "../../dist/git/commit.js";
import { generateKey } from "../../dist/keys/files.js";
import { unsignedEntryCommit } from "../../dist/ledger/entry.js";
import { landEdits } from "../../dist/rules/landing.js";
import { forgeEntry } from "../support/forge.js";
import { seeded, seeds } from "../support/random.js";
import { assertFits } from "../support/schemas.js";
import { test } from "../support/suite.js";
import { refusal } from "../support/world.js";

const LEDGER = "refs/awbs/ledger";

function writeLoose(repo, type, content, oid) {
  const stored = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
  oid ??= createHash("sha1").update(stored).digest("hex");
  const path = `.git/objects/${oid.slice(0, 2)}/${oid.slice(2)}`;
  repo.write({ [path]: null }).write({ [path]: deflateSync(stored) });
  return oid;
}

function cloneWithLedger(world, repo) {
  const clone = world.place(world.freshPath("clone"));
  repo.git("clone", "--quiet", "--no-local", ".", clone.dir);
  clone.git("fetch", "--quiet", "origin", `${LEDGER}:${LEDGER}`);
  return clone;
}

test("entries are canonical JSON, linked by hash, and hold no local path", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "new" });
  let previous = null;
  for (const commit of repo
    .git("rev-list", "--first-parent", "--max-count=3", "--reverse", LEDGER)
    .split("\n")) {
    const json = repo.git("log", "-1", "--format=%b", commit).trimEnd();
    const entry = JSON.parse(json);
    assertFits("entry.json", entry);
    assert.equal(entry.previousEntryHash, previous);
    assert.deepEqual(Object.keys(entry), Object.keys(entry).sort());
    assert.ok(!json.includes(world.root));
    previous = createHash("sha256").update(json).digest("hex");
    assert.equal(entry.chainId ?? previous, repo.chainId);
  }
  assert.equal((await repo.db.inspectLedger({ entry: previous.slice(0, 10) })).entry.sequence, 2);
  assert.equal((await repo.db.inspectLedger({ entry: "0" })).entryHash, repo.chainId);
  await refusal("E_NOT_FOUND", repo.db.inspectLedger({ entry: "3" }));
});

test("any altered byte of an entry fails verification", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "new" });
  const clone = cloneWithLedger(world, repo);
  const db = await clone.open();
  const originals = [0, 1, 2].map(
    (back) => clone.run("git", ["cat-file", "commit", `${LEDGER}~${back}`], { encoding: "buffer" }).stdout,
  );
  const verify = (content) => {
    clone.write({ [`.git/${LEDGER}`]: `${writeLoose(clone, "commit", content)}\n` });
    return db.verifyLedger({ trust: repo.chainId });
  };
  for (const seed of seeds(150)) {
    const random = seeded(seed);
    const bytes = [...random.pick(originals)];
    const at = random.below(bytes.length);
    bytes.splice(
      at,
      ...random.pick([[1, bytes[at] ^ (1 << random.below(8))], [1], [0, random.pick([10, 32, 48])]]),
    );
    const error = await verify(Buffer.from(bytes)).then(
      () => assert.fail(`seed ${seed} verified`),
      (thrown) => thrown,
    );
    assert.match(error.code, /^E_(LEDGER_INVALID|FORMAT_TOO_NEW)$/, `seed ${seed}: ${error.stack}`);
  }
  assert.equal((await verify(originals[0])).entries, 3);
});

test("a data commit cannot pass as an entry, though the same key signs it and an agent writes its message", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "new" }, { message: repo.git("log", "-1", "--format=%B", LEDGER) });
  const clone = cloneWithLedger(world, repo);
  clone.git("update-ref", LEDGER, "main");
  await refusal("E_LEDGER_INVALID", (await clone.open()).verifyLedger({ trust: repo.chainId }));
});

test("an entry signed by a stranger's key stops reads and writes", async (world) => {
  const repo = await world.database();
  await forgeEntry(repo, async ({ head, batch, time }) => {
    const draft = { operation: { type: "rebuild" }, trustedCommit: head.entry.trustedCommit, time };
    return (await appendEntry(batch, head, draft, (await generateKey()).signer)).commit;
  });
  assert.match(
    (await refusal("E_LEDGER_INVALID", repo.db.createView({ write: ["src"] }))).hint,
    /git update-ref/,
  );
  assert.deepEqual(
    (await repo.db.audit()).findings.map(({ code }) => code),
    ["E_LEDGER_INVALID"],
  );
});

test("--deep catches a signed apply that breaks its contract", async (world) => {
  const repo = await world.database();
  const { view } = await repo.view({ read: ["docs"], write: ["src"] });
  await forgeEntry(repo, async ({ head, state, batch, signer, time }) => {
    const trusted = head.entry.trustedCommit;
    const edits = [{ path: "docs/guide.md", after: null }];
    const { tree, changes } = await landEdits(
      { batch, state, trusted, onProgress() {} },
      { base: trusted, edits },
    );
    const contractHash = hashJson((await state.view(view.viewId)).contract);
    const operation = {
      type: "apply",
      changesetId: "0".repeat(64),
      viewId: view.viewId,
      contractHash,
      changes,
      dropped: 1,
    };
    const trustedCommit = addSignedCommit(
      batch,
      encodeCommit(ownCommit(tree, [trusted], "Forged\n", time)),
      signer,
    );
    return (await appendEntry(batch, head, { operation, trustedCommit, time }, signer)).commit;
  });
  assert.equal((await repo.db.verifyLedger()).entries, 3);
  assert.match(
    (await refusal("E_LEDGER_INVALID", repo.db.verifyLedger({ deep: true }))).message,
    /docs\/guide.md \(read-only\)/,
  );
});

test("--deep catches a signed state that the entries do not give", async (world) => {
  const repo = await world.database();
  const { view } = await repo.view({ write: ["src"] });
  await forgeEntry(repo, async ({ head, batch, signer, time }) => {
    const draft = {
      operation: { type: "view-revoke", viewId: view.viewId },
      trustedCommit: head.entry.trustedCommit,
      time,
    };
    const next = await appendEntry(batch, head, draft, signer);
    return addSignedCommit(
      batch,
      unsignedEntryCommit({ ...next, tree: head.tree }, JSON.stringify(next.entry), head),
      signer,
    );
  });
  assert.equal((await repo.db.verifyLedger()).entries, 3);
  assert.match((await refusal("E_LEDGER_INVALID", repo.db.verifyLedger({ deep: true }))).message, /state/);
});

test("swapped object bytes are caught by apply and by --deep, and replace refs are not heeded", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "reviewed" });
  const { changesetId, commit } = await repo.db.collect({ workspace: ws.dir });
  writeLoose(repo, "blob", Buffer.from("swapped!"), repo.git("rev-parse", `${commit}:src/a.txt`));
  await refusal("E_CORRUPT", repo.db.apply({ changesetId }));

  repo.git("replace", repo.git("rev-parse", "HEAD:src/b.txt"), repo.git("rev-parse", "HEAD:README.md"));
  assert.equal((await repo.view({ read: ["src"] })).read("src/b.txt"), "b\n");
  writeLoose(repo, "blob", Buffer.from("swapped!"), repo.git("rev-parse", "HEAD:lib/c.txt"));
  assert.deepEqual((await refusal("E_LEDGER_INVALID", repo.db.verifyLedger({ deep: true }))).details.paths, [
    "lib/c.txt",
  ]);
});

test("a rewind stops writes until the entry is back, or is accepted", async (world) => {
  const repo = await world.database();
  const { view } = await repo.view({ write: ["src"] });
  await repo.db.revokeView({ viewId: view.viewId });
  const rewind = () => repo.rawGit("update-ref", LEDGER, `${LEDGER}^`);
  rewind();
  await refusal("E_LEDGER_REWOUND", repo.db.verifyLedger({ trust: repo.chainId }));
  const { hint } = await refusal("E_LEDGER_REWOUND", repo.db.createView({ write: ["src"] }));
  repo.git(.../`git (update-ref [^`]+)`/.exec(hint)[1].split(" "));
  assert.equal((await repo.db.verifyLedger()).entries, 3);

  rewind();
  await refusal("E_USAGE", repo.db.acceptLedger({ entry: repo.chainId }));
  assert.equal(repo.ok("ledger", "accept", /ledger accept (\w+)/.exec(hint)[1]).entries, 2);
  assert.equal((await repo.db.inspectView({ viewId: view.viewId })).state, "open");
  assert.deepEqual((await repo.db.audit()).findings, []);
  repo.rawGit("update-ref", "-d", LEDGER);
  await refusal("E_LEDGER_REWOUND", repo.db.status());
});

test("a valid chain of another key is detected, also when the clone's id is swapped with it", async (world) => {
  const [repo, other] = [await world.database(), await world.database()];
  repo.rawGit("fetch", "--quiet", other.dir, `+${LEDGER}:${LEDGER}`);
  await refusal("E_UNKNOWN_CHAIN", repo.db.verifyLedger());
  repo.write({ ".git/awbs/clone-id": other.read(".git/awbs/clone-id") });
  await refusal("E_UNKNOWN_CHAIN", repo.db.status());
  await refusal("E_UNKNOWN_CHAIN", repo.db.acceptLedger({ entry: other.chainId }));
});

test("a second clone verifies with no secret, once it is told what to trust", async (world) => {
  const repo = await world.database();
  const { entryHash } = await repo.land({ "src/a.txt": "new" });
  const pending = await repo.db.collect({
    workspace: (await repo.view({ write: ["src"] })).write({ "src/b.txt": "unlanded" }).dir,
  });
  const clone = cloneWithLedger(world, repo);
  assert.notEqual(
    clone.run("git", ["cat-file", "-e", repo.git("rev-parse", `${pending.commit}:src/b.txt`)]).status,
    0,
  );
  const db = await clone.open({ home: world.freshPath("other-home") });
  await refusal("E_UNKNOWN_CHAIN", db.verifyLedger());
  await refusal("E_UNKNOWN_CHAIN", db.verifyLedger({ trust: "f".repeat(64) }));
  await refusal("E_USAGE", db.verifyLedger({ trust: entryHash.slice(0, 8) }));
  assert.equal((await db.verifyLedger({ trust: `${entryHash}\r\n`, deep: true })).chainId, repo.chainId);
  assert.equal((await db.status()).authority, "degraded-readonly");
  const out = world.freshPath("ws");
  await refusal("E_AUTHORITY_UNAVAILABLE", db.createView({ write: ["src"], out }));
  assert.ok(!fs.existsSync(out));
});

test("a copy gets a pin of its own, and a moved repository keeps its pin", async (world) => {
  const repo = await world.database();
  const copy = world.place(world.freshPath("copy"));
  fs.cpSync(repo.dir, copy.dir, { recursive: true });
  await repo.land({ "src/a.txt": "original" });
  copy.db = await copy.open();
  await copy.land({ "src/a.txt": "copy" });
  await copy.land({ "src/b.txt": "copy" });
  assert.deepEqual([(await repo.db.verifyLedger()).entries, (await copy.db.verifyLedger()).entries], [3, 5]);
  const moved = world.place(world.freshPath("moved"));
  fs.renameSync(repo.dir, moved.dir);
  moved.rawGit("update-ref", LEDGER, `${LEDGER}^`);
  assert.equal(moved.json("ledger", "verify").error.code, "E_LEDGER_REWOUND");
});

test("wrong mirrors decide nothing, are reported without being touched, and are repaired", async (world) => {
  const repo = await world.database();
  await repo.land({ "src/a.txt": "new" });
  const { view } = await repo.view({ write: ["src"] });
  assert.equal(
    JSON.parse(repo.git("cat-file", "blob", `refs/awbs/views/${view.viewId}`)).viewId,
    view.viewId,
  );
  repo.rawGit("update-ref", "refs/awbs/trusted", "main^");
  repo.rawGit("update-ref", "-d", `refs/awbs/views/${view.viewId}`);
  repo.rawGit("update-ref", "refs/awbs/views/stray", "main");
  repo.rawGit("notes", "--ref=awbs", "add", "--force", "-m", "forged");
  const wrong = [
    "refs/awbs/trusted",
    "refs/notes/awbs",
    `refs/awbs/views/${view.viewId}`,
    "refs/awbs/views/stray",
  ];
  assert.equal((await repo.db.status()).trustedCommit, repo.git("rev-parse", "main"));
  assert.deepEqual(repo.json("authority", "verify").findings[0].paths, wrong);
  assert.deepEqual(repo.json("db", "audit").findings[0].paths, wrong);
  assert.deepEqual(repo.ok("authority", "repair-mirrors").repaired, wrong);
  assert.match(repo.git("notes", "--ref=awbs", "show"), /Operation: apply/);
  assert.deepEqual((await repo.db.audit()).findings, []);
});

test("a damaged pin or key gets a clear error, and keys are private", async (world) => {
  const repo = await world.database();
  const home = world.place(world.home);
  const [key, pin] = ["keys", "pins"].map((kind) =>
    Object.keys(home.files()).find((name) => name.startsWith(kind)),
  );
  assert.equal(fs.statSync(home.path(key)).mode & 0o777, 0o600);
  home.write({ [key]: "{}" });
  assert.equal((await repo.db.status()).authority, "degraded-readonly");
  await refusal("E_CORRUPT", repo.db.createView({ write: ["src"] }));
  home.write({ [pin]: "{" });
  assert.match((await refusal("E_CORRUPT", repo.db.status())).hint, /--trust/);
  home.write({ [pin]: '{"formatVersion": 2}' });
  await refusal("E_FORMAT_TOO_NEW", repo.db.status());
});
