// A bare remote, and clones of it that each have a home, and so a key, of their own.
import assert from "node:assert/strict";
import { createServer } from "node:net";
import { seeded } from "./random.js";

/** A database that has published its chain to the bare repository `owner.bare`. */
export async function published(world, files, { init = [], ...options } = {}) {
  const owner = await world.database(files, { init, ...options });
  owner.bare = world.place(world.freshPath("bare"));
  world.place().git("init", "--quiet", "--bare", ...init, owner.bare.dir);
  owner.git("remote", "add", "origin", owner.bare.dir);
  owner.db = await owner.open();
  await owner.db.sync();
  return owner;
}

/** A plain clone, opened as `db`. Programs that are run in it get its home too. */
export async function cloneOf({ world, bare }, ...cloneArguments) {
  const clone = world.place(world.freshPath("clone"));
  world.place().git("clone", "--quiet", ...cloneArguments, bare.dir, clone.dir);
  clone.env = { ...world.env, AWBS_HOME: world.freshPath("home") };
  for (const name of ["run", "start"]) {
    const plain = clone[name].bind(clone);
    clone[name] = (program, args, options = {}) =>
      plain(program, args, { ...options, env: { ...clone.env, ...options.env } });
  }
  clone.db = await clone.open({ env: clone.env });
  return clone;
}

/** A clone that has joined, and whose key the owner has added. */
export async function writerOf(owner, ...cloneArguments) {
  const clone = await cloneOf(owner, ...cloneArguments);
  const { publicKey } = await clone.db.join({ trust: owner.chainId });
  await owner.db.addKey({ publicKey });
  return clone;
}

export const ledgerOf = (place) => place.git("rev-parse", "refs/awbs/ledger");

/** Collects `count` changesets, each with one new file under `name`. Returns their ids. */
export function collectMany(clone, name, count) {
  const collect = async (_, index) => {
    const path = `${name}/${index}`;
    const workspace = (await clone.view({ write: [path], noGit: true })).write({ [path]: `${path}\n` });
    return (await clone.db.collect({ workspace: workspace.dir, message: path })).changesetId;
  };
  return Promise.all(Array.from({ length: count }, collect));
}

/** Every clone verifies the remote's head, and its history holds each of `count` changesets once. */
export async function assertLandedOnce({ bare }, clones, count) {
  const subjects = bare.git("log", "--format=%s", "--committer=git-awbs", "main").split("\n");
  assert.equal(subjects.length, count);
  assert.equal(new Set(subjects).size, count);
  for (const clone of clones) {
    await clone.db.sync();
    await clone.db.verifyLedger({ deep: true });
    assert.equal(ledgerOf(clone), ledgerOf(bare));
    assert.equal(clone.git("status", "--porcelain"), "");
    for (const path of subjects) assert.equal(clone.read(path), `${path}\n`);
  }
}

/**
 * Serves `bare` for pushes on a loopback port, as `git://`. `fate` says how each connection is cut off: "before"
 * anything is sent, "during" the upload, or "after" it, so that the push lands and the client never hears.
 */
export async function unreliableLink(bare, fate) {
  const link = { cuts: { before: 0, during: 0, after: 0 } };
  const receivers = [];
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on("error", () => undefined);
    const cut = fate();
    if (cut) link.cuts[cut]++;
    if (cut === "before") return socket.destroy();
    // The first packet only names the service.
    socket.once("data", () => {
      const receiver = bare.start("git", ["receive-pack", "."]);
      receivers.push(receiver.ended.then(() => socket.end()));
      receiver.stdin.on("error", () => undefined);
      let uploading = false;
      receiver.stdout.on("data", (chunk) => (cut && uploading) || socket.write(chunk));
      socket.on("end", () => receiver.stdin.end()).on("close", () => receiver.stdin.end());
      socket.on("data", (chunk) => {
        uploading = true;
        if (cut !== "during") return receiver.stdin.write(chunk);
        receiver.stdin.write(chunk.subarray(0, chunk.length >> 1));
        return socket.destroy();
      });
    });
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  bare.world.onDispose(() => Promise.all([...receivers, new Promise((resolve) => server.close(resolve))]));
  return Object.assign(link, { url: `git://127.0.0.1:${server.address().port}/bare` });
}

/** A fate for `unreliableLink` that cuts off about one push in three. */
export function randomCuts(seed) {
  const random = seeded(seed);
  return () => random.chance(1 / 3) && random.pick(["before", "during", "after"]);
}
