// Entries whose commits the ledger does not make: a landing on a branch, and a step of the branch that it follows.
import { hashJson } from "../base/hash.js";
import { byPath } from "../base/paths.js";
import type { BranchLanding } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import type { Head } from "../ledger/entry.js";
import type { OperationOf } from "../ledger/operation-types.js";
import type { LedgerState } from "../ledger/state.js";
import { requireView } from "../ledger/views.js";
import { Scope } from "../scope/scope.js";
import { changesetIdOf } from "./changes.js";
import { missingChecks } from "./checks.js";
import { changeProblem } from "./contract.js";
import type { Rules } from "./formats.js";

/**
 * A clone may never have the branch, and every clone must come to the same verdict. So only what the entry itself
 * says is judged: its contract, its scope, its changeset and its checks.
 */
export async function branchLandingProblem(
  state: LedgerState,
  rules: Rules,
  operation: OperationOf<"apply">,
  { name, tree }: BranchLanding,
): Promise<string | false> {
  const [{ contract }, policy] = await Promise.all([
    requireView(state, operation.viewId),
    state.file("policy"),
  ]);
  if (hashJson(contract) !== operation.contractHash) return "it names another contract than its view's";
  if (name === policy.protectedBranch)
    return "it lands on the protected branch without moving the trusted commit";
  const scope = new Scope(contract.scope, policy, rules.names);
  const asInView = operation.changes.map(({ path, source = path, before, after }) => ({
    path: source,
    before,
    after,
  }));
  const proposed = operation.proposed ?? asInView.toSorted(byPath);
  const outside = [...proposed, ...asInView].find(
    (change) => !scope.canWrite(change.path) || changeProblem(change, rules),
  );
  if (outside) return `it changes ${JSON.stringify(outside.path)}, which its view may not`;
  const landedWhole = !operation.dropped && !operation.map;
  if (landedWhole && changesetIdOf(contract.chainId, contract.viewId, proposed) !== operation.changesetId)
    return "its changes are not those of its changeset";
  const missing = missingChecks(policy, operation, tree);
  return missing.length > 0 && `it has no pass of these checks: ${missing.join(", ")}`;
}

export async function upstreamProblem(
  repo: Repository,
  state: LedgerState,
  { entry }: Head,
  { commit, source, rewritten }: OperationOf<"upstream">,
): Promise<string | false> {
  if ((await state.file("policy")).follow !== source) return "the policy does not follow its source";
  if (commit !== entry.trustedCommit) return "it makes another commit trusted than the one that it names";
  return (
    !rewritten && !(await repo.isAncestor(entry.parentTrustedCommit!, commit)) && "it is no fast-forward"
  );
}
