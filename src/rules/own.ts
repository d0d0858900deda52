// The controller's own changesets: `commit`, `adopt` and `revert`. No view bounds them, and their isolation is `file`.
import { mapInChunks } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { hashJson } from "../base/hash.js";
import { shortId } from "../base/ids.js";
import { listSome, printable } from "../base/text.js";
import type { Objects } from "../git/objects.js";
import { asFile, sameEntry } from "../git/tree.js";
import { diffCommits, entryAt, type FileEdit } from "../git/tree-walk.js";
import * as hints from "../hints/index.js";
import { landedCommit } from "../ledger/entry.js";
import { changesBetween } from "./changes.js";
import { changeProblem } from "./contract.js";
import { landEdits, type Ground, type Landed } from "./landing.js";

export interface OwnProposal {
  /** The commits that the edits were made on. Only a criss-cross merge has more than one. */
  bases: readonly string[];
  edits: readonly FileEdit[];
  conflictHint: string;
}

/** The id is a hash of the request, so that a retry finds the first receipt. */
export const ownChangesetId = (
  chainId: string,
  type: "commit" | "adopt" | "revert",
  ...subject: string[]
): string => hashJson([chainId, type, ...subject]);

/** What `tree` changes against any of `bases`. */
export async function editsAgainst(
  objects: Objects,
  bases: readonly string[],
  tree: string,
): Promise<FileEdit[]> {
  const edits = new Map<string, FileEdit>();
  for (const base of bases)
    for (const change of await changesBetween(objects, await objects.treeOf(base), tree))
      edits.set(change.path, change);
  return [...edits.values()];
}

export async function inverseOf({ batch, state }: Ground, changesetId: string): Promise<OwnProposal> {
  const receipt = (await state.get("changesets", changesetId))?.receipt;
  if (receipt?.branch) {
    throw new AwbsError(
      "E_NOT_FOUND",
      `Changeset ${shortId(changesetId)} landed on branch ${printable(receipt.branch.name)}, not on the trusted commit.`,
      `Undo it there with \`git revert ${shortId(receipt.branch.commit)}\`.`,
    );
  }
  const commit = receipt && landedCommit(receipt);
  if (!commit) {
    throw new AwbsError(
      "E_NOT_FOUND",
      `Changeset ${shortId(changesetId)} has not landed, so there is nothing to revert.`,
      hints.rejectInsteadOfRevert(),
    );
  }
  return {
    bases: [commit],
    edits: await diffCommits(batch, commit, receipt.parentTrustedCommit!),
    conflictHint: hints.revertLaterFirst(),
  };
}

/** An edit that the trusted commit already has is no conflict, and is left out. */
export async function landOwn(ground: Ground, { bases, edits, conflictHint }: OwnProposal): Promise<Landed> {
  const { batch, trusted } = ground;
  const tree = await batch.treeOf(trusted);
  const present = await mapInChunks(edits, ({ path }) => entryAt(batch, tree, path));
  const fresh = edits.filter(({ after }, index) => !sameEntry(asFile(present[index]), after));
  requireStorable(ground, fresh);
  const landings = await mapInChunks(bases, (base) =>
    landEdits(ground, { base, edits: fresh, conflictHint }),
  );
  return landings[0]!;
}

function requireStorable({ rules }: Ground, edits: readonly FileEdit[]): void {
  const violations = edits.flatMap((edit) => {
    const reason = changeProblem(edit, rules);
    return reason ? [{ path: edit.path, reason }] : [];
  });
  if (violations.length === 0) return;
  throw new AwbsError(
    "E_SCOPE_VIOLATION",
    `The database cannot hold ${listSome(violations.map(({ path, reason }) => `${path} (${reason})`))}.`,
    "Rename those files with `git mv`, or leave them out with `git rm --cached`, then run the command again.",
    { violations },
  );
}
