// One of several processes that act on a database at random. It prints what it asked for and what was acknowledged.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../dist/index.js";
import { writeFiles } from "./files.js";
import { seeded } from "./random.js";

const [seed, rounds] = process.argv.slice(2).map(Number);
const random = seeded(seed);
const db = await openDatabase(".");
const record = { edits: {}, acknowledged: [], applied: [] };
const landed = [];

/** Undefined when it was refused with one of `codes`. */
async function attempt(call, ...codes) {
  const result = await call.catch((error) =>
    codes.includes(error.code) ? undefined : Promise.reject(error),
  );
  if (result?.entryHash && !result.replayed) record.acknowledged.push(result.entryHash);
  return result;
}

for (let round = 0; round < rounds; round++) {
  // No other process writes where the last round does, so that one lands however they are scheduled.
  const isLast = round === rounds - 1;
  const directory = isLast ? `own-${seed}` : random.pick(["a", "b", "c"]);
  const view = await attempt(
    db.createView({ write: [directory], isolation: random.pick(["file", "scope"]), noGit: true }),
  );
  const { workspace } = view;
  const edits = {};
  for (const path of random.times(3, () => `${directory}/${random.below(4)}`)) {
    edits[path] =
      existsSync(join(workspace, path)) && random.chance(0.3) ? null : `${seed} ${round} ${path}\n`;
  }
  writeFiles(workspace, edits);
  record.edits[view.viewId] = edits;
  if (!isLast && random.chance(0.15)) await attempt(db.revokeView({ viewId: view.viewId }));
  const refresh = async () => {
    const successor = await attempt(db.refreshView({ workspace }), "E_CONFLICT", "E_VIEW_REVOKED");
    if (successor) record.edits[successor.viewId] = edits;
  };
  const apply = () => attempt(db.apply({ workspace }), "E_CONFLICT", "E_VIEW_REVOKED");
  if (random.chance(0.3)) await refresh();
  const result = (await apply()) ?? (await refresh().then(apply));
  assert.ok(result?.commit || !isLast, "an apply that had no rival did not land");
  if (result?.commit) {
    landed.push(result.changesetId);
    record.applied.push(result.changesetId);
  }
  if (landed.length > 0 && random.chance(0.3)) {
    const reverted = await attempt(db.revert({ changesetId: random.pick(landed) }), "E_CONFLICT");
    if (reverted?.commit) landed.push(reverted.changesetId);
  }
}
await db.close();
console.log(JSON.stringify(record));
