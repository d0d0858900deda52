import { targetOf } from "../../authority/target.js";
import { findChangeset, loadChangeset } from "../../changeset/store.js";
import type { ApplyRequest } from "../../format/types.js";
import type { Objects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import type { LedgerState } from "../../ledger/state.js";

/** The branch that an apply goes to. Undefined for the trusted commit, and for a request that the authority will refuse. */
export async function branchOfRequest(
  repo: Repository,
  state: LedgerState,
  { changesetId, commit, branch }: Pick<ApplyRequest, "changesetId" | "commit" | "branch">,
  objects: Objects = repo.objects,
): Promise<string | undefined> {
  const settled = await state.get("changesets", changesetId);
  if (settled) return settled.receipt.branch?.name;
  const changeset = await (commit
    ? loadChangeset(objects, changesetId, commit)
    : findChangeset(repo, changesetId));
  const view = changeset && (await state.view(changeset.manifest.viewId));
  return view && targetOf(state, view.contract, branch);
}
