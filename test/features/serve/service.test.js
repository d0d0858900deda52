import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import {
  clientOf,
  controllerToken,
  exchange,
  frame,
  framesIn,
  message,
  replyTo,
} from "../../support/authority.js";
import { which } from "../../support/programs.js";
import { seeded } from "../../support/random.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

async function serve(repo, options = {}) {
  return Object.assign(
    repo,
    await repo.db.serveAuthority({ socket: repo.world.freshPath("socket"), ...options }),
  );
}

test("clients with no key work as at level 1, and see each other's work", async (world) => {
  const service = await serve(await world.database());
  const [one, two] = [
    await clientOf(service, service.socket),
    await clientOf(service, `unix:${service.socket}`),
  ];
  assert.equal((await one.db.status()).authority, "ready");
  const late = (await two.view({ write: ["src"] })).write({ "src/a.txt": "late\n" });
  const workspace = (await one.view({ write: ["src"] })).write({
    "src/a.txt": "one\n",
    "src/new/deep.txt": "deep\n",
  });
  const { changesetId } = await one.db.collect({ workspace: workspace.dir });
  assert.equal((await one.db.apply({ changesetId, dryRun: true })).commit, null);
  const landed = await one.db.apply({ changesetId });
  assert.equal(landed.checkout, "updated");
  for (const repo of [one, service]) assert.equal(repo.read("src/new/deep.txt"), "deep\n");
  const replay = await one.db.apply({ changesetId });
  assert.deepEqual([replay.replayed, replay.commit, replay.checkout], [true, landed.commit, "updated"]);

  const conflict = await refusal("E_CONFLICT", two.db.apply({ workspace: late.dir }));
  await two.db.rejectChangeset({ changesetId: conflict.details.changesetId });
  assert.equal((await two.view({ write: ["src"] })).read("src/a.txt"), "one\n");
  const all = await Promise.all(
    ["x", "y", "z"].flatMap((name) => [one.land({ [name]: "1" }), two.land({ [`${name}2`]: "2" })]),
  );
  assert.equal(new Set(all.map(({ commit }) => commit)).size, 6);
  await two.db.rotateKey();
  await one.land({ last: "after the rotation\n" });
  assert.equal(
    (await one.db.verifyLedger({ deep: true })).entryHash,
    (await service.db.verifyLedger({ deep: true })).entryHash,
  );
  assert.ok(!fs.existsSync(`${one.home}/keys`));
  await refusal("E_USAGE", one.db.moveKey({ to: "keychain" }));

  await refusal("E_LOCKED", service.db.serveAuthority({ socket: service.socket }));
  await service.close();
  assert.ok(!fs.existsSync(service.socket));
  assert.equal((await one.db.status()).authority, "unavailable");
  await refusal("E_AUTHORITY_UNAVAILABLE", one.db.createView({ write: ["src"] }));
});

test("a service keeps to its token and its chain", async (world) => {
  const service = await serve(await world.database(undefined, { init: ["--object-format=sha256"] }), {
    controllerToken,
  });
  const client = await clientOf(service, service.socket);
  await refusal("E_UNAUTHORIZED", client.db.createView({ write: ["src"] }));
  const workspace = (await client.view({ write: ["src"], controllerToken })).write({ "src/a.txt": "new\n" });
  await client.db.apply({ workspace: workspace.dir, controllerToken });
  assert.equal(service.trusted("src/a.txt"), "new\n");
  const stranger = await clientOf(await world.database(), service.socket, { controllerToken });
  await refusal("E_UNKNOWN_CHAIN", stranger.db.createView({ write: ["src"] }));
  await refusal("E_USAGE", (await clientOf(service, "-oProxyCommand=x:y")).db.createView({ write: ["src"] }));
});

test.needs("git-lfs", which("git-lfs"), "LFS content travels both ways", async (world) => {
  world.place().git("lfs", "install", "--skip-repo");
  const service = await serve(await world.database({ ".gitattributes": "*.bin filter=lfs -text\n" }));
  const [one, two] = [await clientOf(service, service.socket), await clientOf(service, service.socket)];
  const content = "large ".repeat(400_000);
  await one.land({ "data.bin": content });
  assert.match(service.trusted("data.bin"), /^version https/);
  assert.ok(service.read("data.bin") === content);
  two.git("remote", "remove", "origin");
  assert.ok((await two.view({ read: ["data.bin"], write: ["out"] })).read("data.bin") === content);
});

test("a success that the signed ledger does not hold is not believed", async (world) => {
  const repo = await world.database();
  const { entry, commit: tip } = await repo.db.inspectLedger();
  const { trustedCommit, time } = entry;
  const receipt = {
    sequence: 1,
    entryHash: "0".repeat(64),
    type: "key-add",
    time,
    parentTrustedCommit: trustedCommit,
    trustedCommit,
  };
  const reply = { tip, outcome: { receipt, trustedCommit, replayed: false, warnings: [] } };
  const fake = createServer((client) =>
    client
      .on("error", () => undefined)
      .on("data", (chunk) =>
        framesIn(chunk, 1).forEach(({ nonce }) => client.write(message(reply, { nonce }))),
      ),
  );
  world.onDispose(() => fake.close());
  await once(fake.listen(world.freshPath("fake")), "listening");
  const client = await clientOf(repo, fake.address());
  await refusal("E_LEDGER_INVALID", client.db.addKey({ publicKey: "ab".repeat(32) }));
});

test("bad input gets a coded error, and the service goes on", async (world) => {
  const service = await serve(await world.database());
  const { socket, chainId } = service;
  const codeOf = async (...parts) => (await replyTo(socket, Buffer.concat(parts))).error?.code;
  const execute = (name, params) => message({ call: "execute", chainId, request: { name, params } });
  const state = message({ call: "state", chainId });
  assert.equal(await codeOf(Buffer.of(1, 255, 255, 255, 255)), "E_LIMIT");
  assert.equal(await codeOf(message({ call: "sign", chainId, hash: chainId })), "E_USAGE");
  assert.equal(await codeOf(message({ call: "stop", chainId, keepSealed: false })), "E_USAGE");
  assert.equal(await codeOf(execute("constructor", {})), "E_USAGE");
  const nested = `{"call":"execute","chainId":"${chainId}","request":{"name":"apply","params":{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}}}`;
  assert.equal(await codeOf(message(nested)), "E_USAGE");
  assert.equal(
    await codeOf(message({ call: "put-pack", chainId }), frame(3, "PACK and junk"), frame(4)),
    "E_GIT",
  );
  const oid = createHash("sha256").update("real").digest("hex");
  assert.equal(
    await codeOf(message({ call: "put-lfs", chainId, oid }), frame(3, "fake"), frame(4)),
    "E_CORRUPT",
  );
  assert.equal(await codeOf(message({ call: "get-lfs", chainId, oid })), "E_NOT_FOUND");
  const orphan = `tree ${"1".repeat(40)}\nauthor a <a> 0 +0000\ncommitter a <a> 0 +0000\n\nx\n`;
  const commit = service
    .run("git", ["hash-object", "-w", "-t", "commit", "--stdin"], { input: orphan })
    .stdout.trim();
  assert.equal(
    await codeOf(execute("apply", { changesetId: oid, commit, author: { name: "", email: "" } })),
    "E_CHANGESET_INVALID",
  );

  const random = seeded(6);
  const samples = [
    state,
    execute("view-revoke", { viewId: "x" }),
    Buffer.concat([message({ call: "put-lfs", chainId, oid }), frame(3, "x"), frame(4)]),
  ];
  for (let round = 0; round < 150; round++) {
    const bytes = Buffer.from(random.pick(samples));
    for (let flips = random.below(4); flips > 0; flips--)
      bytes[random.below(bytes.length)] = random.below(256);
    const input = round % 3 ? bytes : bytes.subarray(0, 1 + random.below(bytes.length));
    const [reply] = framesIn(await exchange(socket, input), 2);
    assert.ok(
      reply?.state ?? /^E_(?!INTERNAL)/.test(reply?.error.code),
      `round ${round}: ${JSON.stringify(reply)}`,
    );
  }
  assert.equal((await replyTo(socket, state)).state, "ready");
  assert.equal((await service.db.status()).entries, 1);
});
