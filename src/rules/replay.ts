// `ledger verify --deep`: what a key holder signed must also be what the rules allow.
import { mapInChunks } from "../base/collections.js";
import { AwbsError, hasCode } from "../base/errors.js";
import { canonicalJson, hashJson } from "../base/hash.js";
import { byPath } from "../base/paths.js";
import { isSignedBy } from "../crypto/signature.js";
import { loadSodium } from "../crypto/sodium.js";
import type { LandedChange, LandingRecord } from "../format/types.js";
import { detachSignature } from "../git/commit.js";
import type { Objects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { asFile, sameEntry } from "../git/tree.js";
import { editTree, entryAt, type FileChange, type FileEdit } from "../git/tree-walk.js";
import { isLanding, type Head } from "../ledger/entry.js";
import { invalidLedger } from "../ledger/errors.js";
import { branchOf, type Landing, type OperationOf } from "../ledger/operation-types.js";
import { LedgerState } from "../ledger/state.js";
import { requireView } from "../ledger/views.js";
import { Scope } from "../scope/scope.js";
import { branchLandingProblem, upstreamProblem } from "./branches.js";
import { changesetIdOf } from "./changes.js";
import { missingChecks } from "./checks.js";
import { checkChanges, scopeViolation } from "./contract.js";
import { RULES } from "./formats.js";
import { landView, type Ground, type Landed, type Merger } from "./landing.js";
import { inverseOf, landOwn } from "./own.js";
import { nextState } from "./reduce.js";

const broken = (problem: string): AwbsError => new AwbsError("E_LEDGER_INVALID", problem, "");

/** Returns a visitor for `verifyChain`. It reads every object from disk again. */
export function deepVerifier(repo: Repository): (head: Head, previous: Head | undefined) => Promise<void> {
  const objects = repo.objects.uncached();
  return async (head, previous) => {
    try {
      const { operation, formatVersion } = head.entry;
      const rules = RULES[formatVersion];
      if (!rules.canExpress(operation))
        throw broken(`it uses a term that format ${formatVersion} does not have`);
      const batch = objects.batch();
      if ((await nextState(batch, previous, head)) !== head.tree)
        throw broken("its state is not what its operation gives");
      if (!previous) return;
      const state = new LedgerState(batch, previous.tree);
      const problem =
        operation.type === "upstream"
          ? await upstreamProblem(repo, state, head, operation)
          : operation.type === "apply" &&
            operation.branch &&
            (await branchLandingProblem(state, rules, operation, operation.branch));
      if (problem) throw broken(problem);
      const { batchTree } = (isLanding(operation) ? previous.entry.operation : {}) as LandingRecord;
      if (batchTree !== undefined && branchOf(operation)) throw broken("it interrupts a batch of landings");
      if (!isLanding(operation) || branchOf(operation)) return;
      if ((await state.file("policy")).follow !== undefined)
        throw broken("it lands on a branch that follows a host");
      const ground = {
        batch,
        state,
        rules,
        trusted: previous.entry.trustedCommit,
        onProgress: (): void => undefined,
      };
      const landed = await (operation.type === "apply"
        ? replayApply(ground, operation)
        : replayOwn(ground, operation));
      if (canonicalJson(landed.changes) !== canonicalJson(operation.changes))
        throw broken("its changes are not those that land");
      const missing = missingChecks(await state.file("policy"), operation, landed.tree);
      if (missing.length > 0) throw broken(`it has no pass of these checks: ${missing.join(", ")}`);
      if (batchTree !== undefined && batchTree !== (operation.batchTree ?? landed.tree))
        throw broken("its batch does not end at the tree that passed");
      await checkDataCommit(repo, objects, head, operation, landed.tree);
    } catch (error) {
      if (!(error instanceof AwbsError) || hasCode(error, "E_IO", "E_FORMAT_TOO_NEW")) throw error;
      throw invalidLedger(
        `entry ${head.entry.sequence} (${head.entry.type}): ${error.message.replace(/\.$/, "")}`,
      );
    }
  };
}

async function replayApply(ground: Ground, operation: OperationOf<"apply">): Promise<Landed> {
  const { batch, state, rules } = ground;
  const { contract } = await requireView(state, operation.viewId);
  if (hashJson(contract) !== operation.contractHash)
    throw broken("it names another contract than its view's");
  if (contract.branch !== undefined && !(await state.hasTrusted(contract.baseCommit)))
    throw broken("its view is based on a branch");
  const trees = await Promise.all([batch.treeOf(contract.baseCommit), batch.treeOf(ground.trusted)]);
  const proposed = await mapInChunks<Pick<LandedChange, "path" | "source"> & FileEdit, FileChange>(
    operation.proposed ?? operation.changes,
    async ({ path, source = path, after }) => ({
      path: source,
      before: asFile(await entryAt(batch, trees[0], source)),
      after,
    }),
  );
  proposed.sort(byPath);
  const landedWhole = !operation.dropped && !operation.map;
  if (landedWhole && changesetIdOf(contract.chainId, contract.viewId, proposed) !== operation.changesetId) {
    throw broken("its changes are not those of its changeset");
  }
  const scope = new Scope(contract.scope, await state.file("policy"), rules.names);
  const { violations } = await checkChanges(batch, scope, trees, proposed, [], rules);
  if (violations.length > 0) throw scopeViolation(violations);
  if (operation.proposed && canonicalJson(proposed) !== canonicalJson(operation.proposed))
    throw broken("what it says was proposed does not fit its view's base");
  // Versions of Git merge differently, so the recorded result stands in for the merge.
  const merge: Merger = async () => ({ tree: await editTree(batch, trees[1], operation.changes) });
  return landView(ground, contract, scope, proposed, operation.map ?? [], operation.proposed && merge);
}

/** The base of a `commit` may be on a branch that the ledger does not keep, so it is not looked at. */
async function replayOwn(ground: Ground, operation: Exclude<Landing, { type: "apply" }>): Promise<Landed> {
  const { batch, trusted } = ground;
  if (operation.type === "revert") return landOwn(ground, await inverseOf(ground, operation.reverted));
  if (operation.type === "adopt") {
    const tree = await batch.treeOf(operation.adopted);
    await mapInChunks(operation.changes, async ({ path, after }) => {
      if (!sameEntry(asFile(await entryAt(batch, tree, path)), after))
        throw broken("its changes are not those of the commit that it adopts");
    });
  }
  return landOwn(ground, { bases: [trusted], edits: operation.changes, conflictHint: "" });
}

async function checkDataCommit(
  repo: Repository,
  objects: Objects,
  { entry }: Head,
  operation: Landing,
  tree: string,
): Promise<void> {
  const commit = await objects.commit(entry.trustedCommit);
  if (operation.type === "adopt" && operation.fastForward) {
    const isThatCommit = entry.trustedCommit === operation.adopted && commit.tree === tree;
    if (isThatCommit && (await repo.isAncestor(entry.parentTrustedCommit!, operation.adopted))) return;
    throw broken("it is no fast-forward to the commit that it adopts");
  }
  const parents = [entry.parentTrustedCommit, ...(operation.type === "adopt" ? [operation.adopted] : [])];
  if (commit.tree !== tree || commit.parents.join() !== parents.join())
    throw broken("its commit is not what its changes give");
  const signed = detachSignature(await objects.text(entry.trustedCommit, "commit"));
  if (!signed || !isSignedBy(await loadSodium(), entry.signer, signed.unsigned, signed.armored)) {
    throw broken("its commit is not signed by the entry's key");
  }
}
