// Daemons, services and a client of the wire protocol that shares no code with the real one.
import assert from "node:assert/strict";
import { createHash, createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Seal } from "../../dist/crypto/sealing.js";
import { KeyFiles } from "../../dist/keys/files.js";
import { processState } from "../../dist/system/process-identity.js";

export const SECRETS = {
  recoverySecret: "a recovery secret of some length",
  controllerToken: "a controller token of some length",
};
export const { recoverySecret, controllerToken } = SECRETS;

export async function until(condition, what) {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(10))
    assert.ok(Date.now() < deadline, `waiting for ${what}`);
}

export const keyDirectory = (repo) => join(repo.world.home, "keys", repo.chainId);

/** The secret halves that lie in the clear. */
export const plainSeeds = (repo) =>
  readdirSync(keyDirectory(repo)).flatMap(
    (name) => /"seed": "(\w+)"/.exec(readFileSync(join(keyDirectory(repo), name), "utf8"))?.[1] ?? [],
  );

/** A daemon takes the cost of Argon2id from the sealed file that it opens, so this spares most of the time. */
export async function sealCheaply({ world, chainId }) {
  const files = new KeyFiles(world.home);
  const keys = await files.readAll(chainId, "file");
  const seal = await Seal.from(recoverySecret, { salt: "00".repeat(16), passes: 1, memoryBytes: 8192 });
  writeFileSync(files.sealedFile(chainId), JSON.stringify(seal.close(chainId, keys)));
  await files.forget(chainId, keys, "file");
}

/** Starts a session that ends with the world. `crash()` kills its daemon. */
export async function startSession(repo, secrets = SECRETS, db = repo.db) {
  return adoptSession(repo, await db.startSession(secrets));
}

export function adoptSession(repo, session) {
  const { process: name } = JSON.parse(readFileSync(join(keyDirectory(repo), "session.json"), "utf8"));
  const crash = async () => {
    if (processState(name) === "running") process.kill(session.pid, "SIGKILL");
    await until(() => processState(name) === "gone", "the daemon to end");
  };
  repo.world.onDispose(crash);
  return { ...session, crash };
}

/** A clone with a home of its own, pinned to the chain, whose signing goes to `address`. */
export async function clientOf(service, address, options = {}) {
  const { world } = service;
  const client = world.place(world.freshPath("client"));
  world
    .place()
    .git("clone", "--quiet", "--no-local", "-c", `awbs.authority=${address}`, service.dir, client.dir);
  client.git("fetch", "--quiet", "origin", "refs/awbs/ledger:refs/awbs/ledger");
  client.home = world.freshPath("client-home");
  client.db = await client.open({ home: client.home, ...options });
  await client.db.verifyLedger({ trust: service.chainId });
  return client;
}

export function frame(kind, payload = "") {
  const head = Buffer.of(kind, 0, 0, 0, 0);
  head.writeUInt32BE(Buffer.byteLength(payload), 1);
  return Buffer.concat([head, Buffer.from(payload)]);
}

export function message(
  value,
  { token, direction = "call", nonce = randomBytes(16).toString("hex"), time = Date.now() } = {},
) {
  const body = typeof value === "string" ? value : JSON.stringify(value);
  const hash = createHash("sha256").update(body).digest("hex");
  const proof =
    token &&
    createHmac("sha256", token).update(`git-awbs ${direction}\n${hash}\n${nonce}\n${time}`).digest("hex");
  return Buffer.concat([
    frame(1, JSON.stringify({ formatVersion: 1, hash, nonce, time, proof })),
    frame(2, body),
  ]);
}

/** The JSON of each frame of `kind`. */
export function framesIn(bytes, kind) {
  const found = [];
  for (let at = 0; at + 5 <= bytes.length; at += 5 + bytes.readUInt32BE(at + 1)) {
    const end = at + 5 + bytes.readUInt32BE(at + 1);
    if (bytes[at] === kind && end <= bytes.length) found.push(JSON.parse(bytes.subarray(at + 5, end)));
  }
  return found;
}

/** Sends `bytes` and no more, and returns all that comes back. */
export async function exchange(path, bytes) {
  const socket = connect({ path, allowHalfOpen: true });
  const parts = [];
  socket.on("data", (chunk) => parts.push(chunk)).end(bytes);
  await once(socket, "close");
  return Buffer.concat(parts);
}

export const replyTo = async (path, bytes) => framesIn(await exchange(path, bytes), 2)[0];
