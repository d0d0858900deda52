// What a verified ledger allows a guarded ref to hold. The same rules serve a clone, a push and a server.
import { AwbsError, catching } from "../../../base/errors.js";
import { shortId } from "../../../base/ids.js";
import { printable } from "../../../base/text.js";
import type { RefUpdate } from "../../../git/refs.js";
import type { Repository } from "../../../git/repository.js";
import type { Snapshot } from "../../../ledger/ledger.js";
import { NOTES_REF, TRUSTED_REF, VIEW_REFS } from "../../../ledger/ref-names.js";

export const rejection = (message: string, hint: string): AwbsError =>
  new AwbsError("E_HOOK_REJECTED", message, hint);

export const branchName = (ref: string): string => printable(ref.slice("refs/heads/".length));

/** Each line is "OLD NEW REF", with zeros for none. */
export const parseUpdates = (lines: readonly string[]): RefUpdate[] =>
  lines.map((line) => {
    const [from, to, ref] = line.split(" ").map((word) => (/^0+$/.test(word) ? null : word));
    return { ref: ref!, from: from!, to: to! };
  });

/** Git passes the target of a symbolic ref as "ref:NAME". */
export const isObjectId = (value: string): boolean => /^[0-9a-f]{40,64}$/.test(value);

export interface BranchProblem {
  kind: "deleted" | "outside" | "rewound";
  message: string;
  /** Takes the place of the usual way on. */
  remedy?: string;
}

/** The branch follows the trusted commits forward. One that has left the chain may return to any of them. */
export async function branchProblem(
  repo: Repository,
  { head, state }: Snapshot,
  { ref, from, to }: RefUpdate,
): Promise<BranchProblem | undefined> {
  const subject = `Branch ${branchName(ref)} is protected`;
  if (to === head.entry.trustedCommit) return undefined;
  if (!to) return { kind: "deleted", message: `${subject}, so it cannot be deleted or replaced.` };
  if (!isObjectId(to) || !(await state.hasTrusted(to)))
    return { kind: "outside", message: `${subject}, and ${shortId(to)} is not a trusted commit.` };
  if (from && (await state.hasTrusted(from)) && !(await repo.isAncestor(from, to)))
    return { kind: "rewound", message: `${subject}, so it cannot go back to ${shortId(to)}.` };
  return undefined;
}

export const isMirror = (ref: string): boolean =>
  ref === TRUSTED_REF || ref === NOTES_REF || ref.startsWith(VIEW_REFS);

export async function checkMirror(snapshot: Snapshot, update: RefUpdate, hint: string): Promise<void> {
  if (await agreesWithLedger(snapshot, update)) return;
  throw rejection(`${printable(update.ref)} repeats the ledger, which does not explain this change.`, hint);
}

async function agreesWithLedger({ head, state }: Snapshot, { ref, to }: RefUpdate): Promise<boolean> {
  if (ref === TRUSTED_REF) return to === head.entry.trustedCommit;
  if (ref === NOTES_REF) {
    const tree = to && (await catching(state.objects.treeOf(to), "E_CORRUPT"));
    return tree === ((await state.tableTree("notes")) ?? null);
  }
  return to === ((await state.blobOf("open-views", ref.slice(VIEW_REFS.length))) ?? null);
}
