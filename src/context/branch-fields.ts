// Every view and every landing names the branch that it starts from and the one that it lands on.
import { printable, shellWord } from "../base/text.js";
import type { ApplyResult, Contract, Outcome } from "../format/types.js";
import { pushRemoteOf } from "../git/remote-names.js";
import type { Repository } from "../git/repository.js";
import { branchOf } from "../ledger/operation-types.js";
import type { LedgerState } from "../ledger/state.js";

export async function branchFields(
  state: LedgerState,
  { branch, baseCommit }: Pick<Contract, "branch" | "baseCommit">,
): Promise<{ baseBranch: string; branch: string }> {
  const { protectedBranch } = await state.file("policy");
  if (branch === undefined) return { baseBranch: protectedBranch, branch: protectedBranch };
  return { baseBranch: (await state.hasTrusted(baseCommit)) ? protectedBranch : branch, branch };
}

export async function landingBranchFields(
  repo: Repository,
  state: LedgerState,
  { receipt, operation }: Outcome,
): Promise<Pick<ApplyResult, "baseBranch" | "branch" | "hint">> {
  const { protectedBranch, follow } = await state.file("policy");
  const viewId = receipt?.viewId ?? (operation?.type === "apply" ? operation.viewId : undefined);
  const view = viewId === undefined ? undefined : await state.view(viewId);
  const baseBranch = view ? (await branchFields(state, view.contract)).baseBranch : protectedBranch;
  const branch = (receipt?.branch ?? (operation && branchOf(operation)))?.name;
  if (branch === undefined) return { baseBranch, ...((receipt || operation) && { branch: protectedBranch }) };
  return {
    baseBranch,
    branch,
    ...(receipt && { hint: `Publish it with \`${printable(pushCommand(repo, branch, follow))}\`.` }),
  };
}

function pushCommand(repo: Repository, branch: string, follow: string | undefined): string {
  const tracked = repo.config.get(`branch.${branch}.remote`);
  const remote = pushRemoteOf(repo, branch, follow);
  return `git push ${tracked ? "" : "--set-upstream "}${shellWord(remote)} ${shellWord(branch)}`;
}
