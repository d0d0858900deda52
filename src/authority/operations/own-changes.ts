import { AwbsError, catching } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { shortId } from "../../base/ids.js";
import { firstLine, printable, tidyMessage } from "../../base/text.js";
import type { AdoptRequest, Receipt } from "../../format/types.js";
import { detachSignature, OWN_IDENTITY } from "../../git/commit.js";
import { requireFsckClean, versionsSince } from "../../git/fsck-content.js";
import * as hints from "../../hints/index.js";
import { TRUSTED_REF } from "../../ledger/ref-names.js";
import type { Landed } from "../../rules/landing.js";
import { editsAgainst, inverseOf, landOwn, ownChangesetId, type OwnProposal } from "../../rules/own.js";
import { defineOperation, type Plan, type PlanContext } from "../plan.js";

/**
 * A request that has landed before gets its receipt again. Only if its changes have since been undone is it
 * meant anew, and then it lands under the next id.
 */
async function planOnce(
  context: PlanContext,
  firstId: string,
  proposal: OwnProposal,
  record: (changesetId: string, landed: Landed) => Plan,
): Promise<Plan> {
  let changesetId = firstId;
  let replay: Receipt | undefined;
  for (
    let settled;
    (settled = await context.state.get("changesets", changesetId));
    changesetId = sha256(changesetId)
  )
    replay = settled.receipt;
  const landed = await catching(landOwn(context, proposal), "E_CONFLICT");
  if (landed instanceof AwbsError && !replay) throw landed;
  return landed instanceof AwbsError || landed.changes.length === 0
    ? { replay }
    : record(changesetId, landed);
}

const commit = defineOperation({
  schema: "CommitRequest",
  incidental: ["commit"],
  movesCheckout: true,
  lands: true,
  async plan(context, request) {
    const { batch, head } = context;
    const { tree, parents, author, message } = await batch.commit(request.commit);
    if (parents.length !== 1) {
      throw new AwbsError("E_USAGE", "What is staged must be a commit on HEAD alone.", hints.adoptInstead());
    }
    const baseCommit = parents[0]!;
    const proposal = {
      bases: parents,
      edits: await editsAgainst(batch, parents, tree),
      conflictHint: hints.updateAndCommitAgain(),
    };
    const firstId = ownChangesetId(head.chainId, "commit", baseCommit, tree);
    return planOnce(context, firstId, proposal, (changesetId, landed) => ({
      operation: { type: "commit", changesetId, baseCommit, changes: landed.changes },
      commit: { tree: landed.tree, message: tidyMessage(message), author },
    }));
  },
});

/** A commit that changes nothing is adopted all the same: a branch that holds it can then move on. */
const adopt = defineOperation({
  schema: "AdoptRequest",
  incidental: ["commit"],
  movesCheckout: true,
  lands: true,
  async plan(context, request) {
    const { repo, batch, state, head } = context;
    const { commit: adopted, revision } = request;
    const changesetId = ownChangesetId(head.chainId, "adopt", adopted);
    const settled = await state.get("changesets", changesetId);
    if (settled) return { replay: settled.receipt };
    const { tree, parents, author, message } = await batch.commit(adopted);
    const bases = await repo.git.lines(["merge-base", "--all", adopted, ...(await storedTips(context))], {
      allow: [1],
    });
    if (bases.includes(adopted)) return {};
    await requireAdoptable(context, request, bases);
    await requireFsckClean(repo, await versionsSince(repo, adopted, bases), "adopt");
    const landed = await landOwn(context, {
      bases,
      edits: await editsAgainst(batch, bases, tree),
      conflictHint: hints.mergeAndAdoptAgain(adopted),
    });
    const isSingle = parents.join() === bases.join();
    const fallback =
      (isSingle && tidyMessage(message)) || `Adopt ${printable(revision)}: ${firstLine(message)}`;
    // A fast-forward makes no commit, so it could not carry a message.
    const fastForward = bases.join() === context.trusted && request.message === undefined;
    return {
      operation: {
        type: "adopt",
        changesetId,
        baseCommit: bases[0]!,
        changes: landed.changes,
        adopted,
        ...(fastForward && { fastForward }),
      },
      existing: fastForward ? adopted : undefined,
      commit: {
        tree: landed.tree,
        message: tidyMessage(request.message ?? "") || fallback,
        author,
        mergedParents: [adopted],
      },
    };
  },
});

/** Commits of this transaction are not stored yet, so Git is asked about the stored ones that they stand on. */
async function storedTips({ repo, batch, trusted }: PlanContext): Promise<string[]> {
  const tips: string[] = [];
  let oid = trusted;
  while ((await repo.objects.sizeOf(oid)) === undefined) {
    const [first, ...merged] = (await batch.commit(oid)).parents;
    tips.push(...merged);
    oid = first!;
  }
  return [oid, ...tips];
}

async function requireAdoptable(
  { batch }: PlanContext,
  { commit: oid, revision }: AdoptRequest,
  bases: readonly string[],
): Promise<void> {
  const name = `${printable(revision)} (${shortId(oid)})`;
  const text = await batch.text(oid, "commit");
  const isOurs = (await batch.commit(oid)).committer.includes(`<${OWN_IDENTITY.email}>`);
  if (isOurs && (!detachSignature(text) || /^awbs-entry /m.test(text.slice(0, text.indexOf("\n\n"))))) {
    throw new AwbsError(
      "E_USAGE",
      `${name} is a record that git-awbs keeps, not a commit of work.`,
      hints.adoptOnlyBranches(),
    );
  }
  if (bases.length > 0) return;
  throw new AwbsError(
    "E_CONFLICT",
    `${name} shares no history with the trusted commit.`,
    `On a branch of its own, run \`git merge --allow-unrelated-histories ${TRUSTED_REF}\`, then adopt that branch. A shallow clone needs \`git fetch --unshallow\`.`,
  );
}

const revert = defineOperation({
  schema: "RevertRequest",
  incidental: ["author", "changesetId"],
  movesCheckout: true,
  lands: true,
  async plan(context, { changesetId: reverted, author, message = "" }) {
    const proposal = await inverseOf(context, reverted);
    const baseCommit = proposal.bases[0]!;
    const subject = firstLine((await context.batch.commit(baseCommit)).message);
    const fallback = `Revert "${subject}"\n\nThis reverts commit ${baseCommit}.`;
    const firstId = ownChangesetId(context.head.chainId, "revert", reverted);
    return planOnce(context, firstId, proposal, (changesetId, { tree, changes }) => ({
      operation: { type: "revert", changesetId, baseCommit, changes, reverted },
      commit: { tree, message: tidyMessage(message) || fallback, author },
    }));
  },
});

export const operations = { commit, adopt, revert };
