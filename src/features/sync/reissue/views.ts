// The views of an archived fork, and its rejections of their changesets.
import { allFinished } from "../../../base/collections.js";
import type { Flags } from "../../../base/flags.js";
import { shortId } from "../../../base/ids.js";
import { findChangeset } from "../../../changeset/store.js";
import type { Contract } from "../../../format/types.js";
import { viewTermsOf } from "../../../format/view-terms.js";
import * as hints from "../../../hints/index.js";
import type { LedgerState } from "../../../ledger/state.js";
import { entriesFor, leave, openStep, type Requeue } from "./work.js";

export async function reissueRevocations(work: Requeue): Promise<void> {
  const { state } = await work.ledger.read();
  await allFinished(
    entriesFor(work, "revocations").map(async ({ operation: { viewId, reason } }) => {
      const view = await state.view(viewId);
      if (view?.state === "open" || view?.state === "applied")
        await work.submit("view-revoke", { viewId, reason });
    }),
  );
}

export async function reissueViews(work: Requeue): Promise<void> {
  const { ledger, archived, submit, report } = work;
  const { state } = await ledger.read();
  await allFinished(
    entriesFor(work, "views").map(async ({ head, operation: { contract } }) => {
      const { viewId, predecessor } = contract;
      if (predecessor && (await state.blobOf("open-views", predecessor)))
        await submit("view-revoke", { viewId: predecessor, reason: `Replaced by view ${viewId}` });
      if (!(await archived.state.blobOf("open-views", viewId))) return;
      const problem = await reopen(work, state, contract);
      if (!problem) return void report.views.push(viewId);
      const reason = `view ${shortId(viewId)} ${problem}; its workspace is untouched, so copy the work to a new view`;
      leave(work, head, reason, hints.createViewCommand(work.ledger.repo.top, flagsOf(contract)));
    }),
  );
}

/** The view keeps its id and base, so its workspace and its pending changesets stay good. Returns why it cannot. */
async function reopen(
  { submit, now }: Requeue,
  state: LedgerState,
  contract: Contract,
): Promise<string | void> {
  // Every term is carried over but those that the authority fills in.
  const {
    formatVersion: _version,
    chainId: _chain,
    createdAt: _time,
    predecessor: _replaced,
    expiresAt,
    ...terms
  } = contract;
  const { viewId, baseCommit, scope } = terms;
  if (await state.view(viewId)) return;
  const ttlMs = expiresAt === undefined ? undefined : Date.parse(expiresAt) - Date.parse(now());
  if (ttlMs !== undefined && ttlMs <= 0) return "has expired";
  if (terms.branch === undefined && !(await state.hasTrusted(baseCommit)))
    return "starts from work that is pending again";
  if ((scope.policyHidden ?? []).join("\n") !== (await state.file("policy")).hidden.join("\n"))
    return "was made under a policy that hides other files";
  await submit("view-create", { ...terms, ttlMs, task: await openStep(state, contract) });
}

function flagsOf(contract: Contract): Flags {
  const { label, createdAt, expiresAt } = contract;
  const { policyHidden: _fromPolicy, ...scope } = contract.scope;
  const ttl = expiresAt && `${Math.ceil((Date.parse(expiresAt) - Date.parse(createdAt)) / 1000)}s`;
  return { ...scope, ...viewTermsOf(contract), label, ttl, branch: contract.branch };
}

/** A changeset whose view this chain lacks can never land, so it needs no rejection. */
export async function reissueRejections(work: Requeue): Promise<void> {
  const { ledger, submit } = work;
  const { state } = await ledger.read();
  await allFinished(
    entriesFor(work, "rejections").map(async ({ head, operation: { viewId, changesetId, reason } }) => {
      const settled = await state.get("changesets", changesetId);
      if (settled?.state === "rejected" || !(await state.view(viewId))) return;
      if (settled) return leave(work, head, "the other side applied it", hints.revertCommand(changesetId));
      if (await findChangeset(ledger.repo, changesetId))
        return void (await submit("reject", { changesetId, reason }));
      const command = hints.rejectCommand(changesetId, reason);
      leave(
        work,
        head,
        "this clone has pruned the changeset, which another may still propose",
        command.trimEnd(),
      );
    }),
  );
}
