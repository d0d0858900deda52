import { AwbsError, NothingLanded } from "../../base/errors.js";
import { canonicalJson, hashJson } from "../../base/hash.js";
import { shortId } from "../../base/ids.js";
import { count, listSome, printable, tidyMessage } from "../../base/text.js";
import { WHOLE_VIEW } from "../../changeset/collect.js";
import { judgeFor } from "../../changeset/moves.js";
import { damagedChangeset, loadChangeset, requireChangeset } from "../../changeset/store.js";
import type {
  ApplyRequest,
  BranchLanding,
  Contract,
  LandedChange,
  PathReason,
  Policy,
  SettledChangeset,
} from "../../format/types.js";
import { mergeTrees } from "../../git/merge-trees.js";
import type { Objects } from "../../git/objects.js";
import * as hints from "../../hints/index.js";
import { tipOfBranch } from "../../ledger/branches.js";
import { landedCommit } from "../../ledger/entry.js";
import { requireOpen, requireView } from "../../ledger/views.js";
import { changesBetween, changesetIdOf, describeChanges } from "../../rules/changes.js";
import { mergeViolations, scopeViolation } from "../../rules/contract.js";
import { landView, type Merger } from "../../rules/landing.js";
import { requireEveryMapUsed } from "../../rules/path-map.js";
import { alreadySettled } from "../../rules/reduce.js";
import { Scope } from "../../scope/scope.js";
import { requireSameFilters } from "../filtered-paths.js";
import { defineOperation, type Plan } from "../plan.js";
import { targetOf } from "../target.js";

const apply = defineOperation({
  schema: "ApplyRequest",
  incidental: ["commit", "author", "onto", "made"],
  movesCheckout: true,
  lands: true,
  async plan(context, request) {
    const { repo, batch, state, time } = context;
    const { changesetId, commit, map = [] } = request;
    const settled = await state.get("changesets", changesetId);
    if (settled) return replay(request, settled, await state.file("policy"));

    const { tree, manifest } = await (commit
      ? loadChangeset(batch, changesetId, commit)
      : requireChangeset(repo, changesetId));
    const contract = requireOpen(await requireView(state, manifest.viewId), time);
    const branch = await targetOf(state, contract, request.branch);
    const trusted = (branch && (request.onto ?? (await tipOfBranch(repo, state, branch)))) || context.trusted;
    const [baseTree, trustedTree] = await Promise.all([
      batch.treeOf(contract.baseCommit),
      batch.treeOf(trusted),
    ]);
    const changes = await changesBetween(batch, baseTree, tree);
    if (changesetIdOf(contract.chainId, contract.viewId, changes) !== changesetId) {
      throw damagedChangeset(changesetId, "its content is not what its id says");
    }
    const scope = new Scope(contract.scope, await state.file("policy"), context.rules.names);
    // The manifest is untrusted, so it can add violations but never remove one. It lists those that no tree can
    // show, such as a nested repository.
    const admitted = manifest.violations.filter(({ path }) => path !== WHOLE_VIEW);
    const { allowed, violations } = await judgeFor(contract)(
      batch,
      scope,
      [baseTree, trustedTree],
      changes,
      admitted,
    );
    const dropped = mergeViolations(admitted, violations);
    requireTolerated(contract, request, dropped);
    requireEveryMapUsed(map, allowed);
    const merges = (request.merge || contract.isolation === "merge") && baseTree !== trustedTree;
    const merge: Merger | undefined = merges
      ? (theirs) => mergeTrees(repo, batch, { base: baseTree, ours: trustedTree, theirs })
      : undefined;
    const landed =
      allowed.length > 0
        ? await landView({ ...context, trusted }, contract, scope, allowed, map, merge)
        : undefined;
    if (!landed?.changes.length) return { dropped };
    await requireSameFilters(repo, batch, tree, landed);

    const { viewId } = contract;
    const message =
      tidyMessage(request.message ?? "") ||
      tidyMessage(manifest.message ?? "") ||
      defaultMessage(contract, landed.changes);
    return {
      operation: {
        type: "apply",
        changesetId,
        viewId,
        contractHash: hashJson(contract),
        changes: landed.changes,
        ...(merges && { proposed: allowed }),
        ...(branch && {
          branch: await onBranch(batch, request, { name: branch, parent: trusted, tree: landed.tree }),
        }),
        ...(map.length > 0 && { map }),
        ...(dropped.length > 0 && { dropped: dropped.length }),
        ...(Object.keys(manifest.metadata).length > 0 && { metadata: manifest.metadata }),
        ...(manifest.run && { run: manifest.run }),
      },
      commit: { tree: landed.tree, message, author: request.author },
      dropped,
    };
  },
});

/** The caller makes the commit, so that it is the user's own. Until it has, as in a rehearsal, the parent stands in. */
async function onBranch(
  objects: Objects,
  { made }: ApplyRequest,
  landing: Omit<BranchLanding, "commit">,
): Promise<BranchLanding> {
  if (made === undefined) return { ...landing, commit: landing.parent };
  const { tree, parents } = await objects.commit(made);
  if (tree === landing.tree && parents.join() === landing.parent) return { ...landing, commit: made };
  throw new NothingLanded(
    "E_CONFLICT",
    `Commit ${shortId(made)} is not what the changeset gives now.`,
    "Run the command again.",
  );
}

function replay(
  { changesetId, map = [], branch }: ApplyRequest,
  settled: SettledChangeset,
  { protectedBranch }: Policy,
): Plan {
  if (settled.state === "rejected") throw alreadySettled(changesetId, settled);
  const landedOn = settled.receipt.branch?.name ?? protectedBranch;
  if (branch !== undefined && branch !== landedOn) {
    throw new AwbsError(
      "E_VIEW_APPLIED",
      `Changeset ${shortId(changesetId)} has already landed, on ${printable(landedOn)}.`,
      `To have it on another branch too, run \`git cherry-pick ${shortId(landedCommit(settled.receipt)!)}\` there.`,
    );
  }
  const first = settled.map ?? [];
  if (canonicalJson(first) === canonicalJson(map)) return { replay: settled.receipt };
  const used = first.length > 0 ? listSome(first.map(({ from, to }) => `--map ${from}=${to}`)) : "no --map";
  throw new AwbsError(
    "E_VIEW_APPLIED",
    `Changeset ${shortId(changesetId)} has already landed, with ${used}.`,
    hints.repeatOrMoveInView(),
  );
}

function requireTolerated(
  { mode }: Contract,
  { changesetId, approve }: ApplyRequest,
  violations: PathReason[],
): void {
  if (violations.length === 0 || mode === "lenient" || (mode === "review" && approve)) return;
  if (mode === "strict") throw scopeViolation(violations, { changesetId });
  const id = shortId(changesetId);
  throw new AwbsError(
    "E_REVIEW_REQUIRED",
    `Changeset ${id} has ${count(violations.length, "change")} outside its write scope: ${listSome(violations.map(({ path }) => path))}.`,
    hints.approveAfterReading(changesetId),
    { changesetId, violations },
  );
}

function defaultMessage({ label }: Contract, landed: readonly LandedChange[]): string {
  const changes = describeChanges(landed);
  const { kind, path } = changes[0]!;
  const what =
    changes.length === 1
      ? `${kind[0]!.toUpperCase()}${kind.slice(1)} ${path}`
      : `Change ${count(changes.length, "file")}`;
  return printable(label ? `${what} (${label})` : what);
}

const reject = defineOperation({
  schema: "RejectRequest",
  incidental: ["commit"],
  async plan({ repo, batch, state }, { commit, ...params }) {
    const settled = await state.get("changesets", params.changesetId);
    if (settled?.state === "rejected") return { replay: settled.receipt };
    if (settled) throw alreadySettled(params.changesetId, settled);
    const { manifest } = await (commit
      ? loadChangeset(batch, params.changesetId, commit)
      : requireChangeset(repo, params.changesetId));
    return { operation: { type: "reject", viewId: manifest.viewId, ...params } };
  },
});

const batch = defineOperation({
  schema: "BatchRequest",
  movesCheckout: true,
  plan: async (_, { landings }) => ({ landings }),
});

export const operations = { apply, reject, batch };
