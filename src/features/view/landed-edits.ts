import type { Context } from "../../context/context.js";
import { diffCommits, type FileEdit } from "../../git/tree-walk.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import { landedOn } from "../../ledger/entry.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { ViewRecord } from "../../ledger/state.js";

/** What an applied view landed, as its workspace had it: before any merge, and at the paths from which it was mapped. */
export async function landedEdits(
  { repo }: Context,
  { head }: Snapshot,
  view: ViewRecord,
): Promise<FileEdit[]> {
  if (view.state !== "applied") return [];
  for await (const { hash, entry } of entriesBackFrom(repo, head)) {
    if (hash !== view.receipt.entryHash || entry.operation.type !== "apply") continue;
    const { proposed, changes } = entry.operation;
    return proposed ?? changes.map(({ path, source, after }) => ({ path: source ?? path, after }));
  }
  // It landed on an earlier chain.
  return diffCommits(repo.objects, landedOn(view.receipt), view.receipt.trustedCommit);
}
