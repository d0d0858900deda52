import assert from "node:assert/strict";
import { SAMPLE } from "../../support/world.js";

export const EDITS = { "src/a.txt": "new\n", "src/b.txt": null, "src/deep/c.txt": "added\n" };
const { "src/b.txt": _deleted, ...edited } = { ...SAMPLE, ...EDITS };
export const EDITED = edited;

export const BUILDABLE = { ...SAMPLE, ".gitignore": "deps/\n", "package-lock.json": "1\n" };
export const SETUP = "mkdir deps && cp package-lock.json deps/first && cp package-lock.json deps/last";

/** The chain verifies, another cycle lands, and nothing is left for the audit to find. */
export async function assertHealthy(repo, { checkout: expected = "updated" } = {}) {
  const db = await repo.open();
  const { workspace } = await db.createView({ write: ["after"], noGit: true });
  repo.world.place(workspace).write({ after: "the fault" });
  const { checkout, checkoutReason, warnings } = await db.apply({ workspace });
  assert.deepEqual([checkout, checkoutReason, warnings], [expected, null, []]);
  await db.verifyLedger({ deep: true });
  assert.deepEqual((await db.audit()).findings, []);
  repo.git("fsck", "--strict", "--no-dangling");
}
