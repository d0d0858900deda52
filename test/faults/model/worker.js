// One of several processes that act on a database at random. It may be killed, so it logs as it goes what it is about
// to ask for, and what was acknowledged.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../../dist/index.js";
import { writeFiles } from "../../support/files.js";
import { seeded } from "../../support/random.js";
import { IN_LFS, lineOf, LIST, LOCK } from "./files.js";

const { seed, worker, mode, firstRound, rounds, log } = JSON.parse(process.argv[2]);
const random = seeded(seed * 1000 + worker * 100 + firstRound);
const db = await openDatabase(".");
const note = (record) => appendFileSync(log, `${JSON.stringify(record)}\n`);
const revertible = [];

const LOST = ["E_CONFLICT", "E_VIEW_REVOKED"];
const somePath = (directory) => `${directory}/${random.below(4)}`;
const someDirectory = () => random.pick(["a", "b", "c"]);
const someBranch = () => (random.chance(0.25) ? `topic-${random.below(2)}` : undefined);

/** Undefined when it was refused with one of `codes`. */
async function attempt(call, ...codes) {
  const result = await call.catch((error) =>
    codes.includes(error.code) ? undefined : Promise.reject(error),
  );
  if (result?.entryHash && !result.replayed) note({ acknowledged: result.entryHash });
  return result;
}

/** Makes a view, and writes the edits that `editsIn` chooses for its workspace. */
async function propose(label, terms, editsIn) {
  const view = await attempt(db.createView({ label, isolation: "file", noGit: true, ...terms }));
  const edits = editsIn(view.workspace);
  note({ label, edits });
  writeFiles(view.workspace, edits);
  return view;
}

/** Each returns the result of its landing, if there was one. */
const ACTIONS = {
  async edit(label, branch = someBranch()) {
    const directory = someDirectory();
    const terms = { write: [directory], isolation: random.pick(["file", "scope"]), branch };
    const { workspace, viewId } = await propose(label, terms, (root) => {
      const edit = (path) => [path, existsSync(join(root, path)) && random.chance(0.3) ? null : `${label}\n`];
      return Object.fromEntries(random.times(3, () => edit(somePath(directory))));
    });
    if (random.chance(0.15)) await attempt(db.revokeView({ viewId }));
    const refresh = () => attempt(db.refreshView({ workspace }), ...LOST);
    const apply = () => attempt(db.apply({ workspace }), ...LOST);
    if (random.chance(0.3)) await refresh();
    const result = (await apply()) ?? (await refresh().then(apply));
    if (result?.commit && !branch && mode !== "following") revertible.push(result.changesetId);
    return result;
  },

  branch: (label) => ACTIONS.edit(label, "topic-0"),

  async revert(label) {
    const result = await ACTIONS.edit(label);
    if (revertible.length === 0) return result;
    const reverted = await attempt(db.revert({ changesetId: random.pick(revertible) }), "E_CONFLICT");
    if (reverted?.commit) revertible.push(reverted.changesetId);
    return result;
  },

  /** Nobody else edits its line, so this lands however the processes are scheduled. */
  async merge(label) {
    const { workspace } = await attempt(
      db.createView({ label, write: [LIST], isolation: "file", noGit: true }),
    );
    const line = `${worker}: ${label}\n`;
    note({ label, edits: { [lineOf(worker)]: line } });
    const list = readFileSync(join(workspace, LIST), "utf8");
    writeFiles(workspace, { [LIST]: list.replace(new RegExp(`^${worker}: .*\n`, "m"), line) });
    const result = await attempt(db.apply({ workspace, merge: true }));
    assert.ok(result.commit);
    return result;
  },

  async grant(label) {
    const edits = { [somePath("a")]: `${label}\n`, [`granted/${label}`]: `${label}\n` };
    const { workspace } = await propose(label, { write: ["a"], branch: someBranch() }, () => edits);
    assert.equal(await attempt(db.apply({ workspace }), "E_SCOPE_VIOLATION"), undefined);
    await attempt(db.grantView({ workspace, write: ["granted"] }));
    return attempt(db.apply({ workspace }), ...LOST);
  },

  /** Changes the key of the setup. */
  async lock(label) {
    const { workspace } = await propose(label, { write: [LOCK] }, () => ({ [LOCK]: `${label}\n` }));
    return attempt(db.apply({ workspace }), ...LOST);
  },

  /** In both rounds, the layer must have been made from the lock file that the view shows. */
  async resume(label) {
    const paths = [somePath("b"), IN_LFS];
    note({ label, edits: Object.fromEntries(paths.map((path) => [path, `${label}\n`])) });
    const [first, second] = paths.map((path) => [
      "sh",
      "-ec",
      `cmp ${LOCK} deps/made-from; mkdir -p b c; echo ${label} > ${path}`,
    ]);
    const terms = {
      label,
      read: ["."],
      write: ["b", "c"],
      isolation: "file",
      files: random.pick(["copy", "mount"]),
    };
    const setup = `mkdir deps && cp ${LOCK} deps/made-from`;
    const { runId, run } = await db.run({ ...terms, setup, command: first });
    assert.equal(run.exitStatus, 0);
    const result = await attempt(
      db.run({ resume: runId, refresh: true, apply: true, command: second }),
      ...LOST,
    );
    assert.ok(!result || result.commit, JSON.stringify(result));
    return result;
  },

  ...(mode === "checked" && {
    async spoil(label) {
      const edits = { [`spoiled/${label}`]: "BAD\n" };
      const { workspace } = await propose(label, { write: ["spoiled"], branch: someBranch() }, () => edits);
      return attempt(db.apply({ workspace }), "E_CHECK_FAILED");
    },
  }),
};

// The workers start at different actions, so that even a short test has them all.
const names = Object.keys(ACTIONS);
for (let round = firstRound; round < rounds; round++) {
  const label = `w${worker}r${round}`;
  const name =
    round === rounds - 1
      ? "merge"
      : round % 2
        ? random.pick(names)
        : names[(2 * worker + round / 2) % names.length];
  note({ began: label });
  if (mode === "following" && random.chance(0.4)) await db.sync();
  const result = await ACTIONS[name](label);
  note({ ended: label, landed: !!result?.commit });
  if (round % 2) continue;
  const text = `w${random.below(4)}r`;
  const { trustedCommit, entries } = await db.query({ grep: text });
  note({ searched: { text, trustedCommit, paths: entries.map(({ path }) => path).sort() } });
}
await db.close();
