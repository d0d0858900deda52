import type { ParamsOf } from "../../authority/operations/index.js";
import { requireOwnBranch } from "../../authority/operations/upstream.js";
import { operationIdConflict } from "../../authority/transaction.js";
import { AwbsError, catching } from "../../base/errors.js";
import { hashJson } from "../../base/hash.js";
import { shortId } from "../../base/ids.js";
import { printable, tidyMessage } from "../../base/text.js";
import { resolveChangesetId } from "../../changeset/store.js";
import { readStaged } from "../../checkout/staged.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { landingReport } from "../../context/reports.js";
import { withScratchObjects } from "../../context/scratch-objects.js";
import { submit, type SigningOptions } from "../../context/signing.js";
import { repositoryPath } from "../../context/user-paths.js";
import type { AdoptResult, CommitOptions, CommitResult, Outcome } from "../../format/types.js";
import { encodeCommit, identityLine } from "../../git/commit.js";
import { storeObjects } from "../../git/pack.js";
import { currentBranch } from "../../git/worktrees.js";
import * as hints from "../../hints/index.js";
import { isLanding } from "../../ledger/entry.js";
import { noteField } from "../../ledger/note.js";
import { protectedRef, type LedgerState } from "../../ledger/state.js";
import { ownChangesetId } from "../../rules/own.js";
import { submitLanding } from "./submit.js";

export const commit = method({
  summary: "Land what you have staged",
  options: "CommitOptions",
  result: "CommitResult",
  access: "signs",
  run: (context, options) =>
    options.dryRun
      ? withScratchObjects(context, (scratch) => commitStaged(scratch, options))
      : commitStaged(context, options),
});

async function commitStaged(context: Context, options: CommitOptions): Promise<CommitResult> {
  const { repo, ledger } = context;
  if (!repo.workTree) {
    throw new AwbsError("E_USAGE", "There is no work tree here.", hints.commitInWorkTree());
  }
  const typedMessage = requireMessage(options.message);
  const { head, state } = await ledger.read();
  requireOwnBranch(await state.file("policy"));
  const { base, tree, message, hookOutput } = await readStaged(
    repo,
    { path: repo.workTree, gitDir: repo.gitDir },
    { ...options, message: typedMessage },
  );
  const author = identityLine(repo.user, context.now());
  const batch = repo.objects.batch();
  const proposal = batch.add(
    "commit",
    encodeCommit({ tree, parents: [base], author, committer: author, message: requireMessage(message) }),
  );
  await storeObjects(repo, batch);
  const outcome = await submitLanding(context, state, "commit", { commit: proposal, typedMessage }, options);
  await requireSameWork(context, "commit", { commit: proposal, typedMessage }, outcome, options);
  const result = await report(context, ownChangesetId(head.chainId, "commit", base, tree), outcome, options);
  const stillStaged =
    tree !== (await repo.objects.treeOf(base)) &&
    (await currentBranch(repo, repo.gitDir)) !== (await protectedRef(state));
  return { ...result, hookOutput, stillStaged };
}

function requireMessage(text: string): string {
  const message = tidyMessage(text);
  if (message) return message;
  throw new AwbsError("E_USAGE", "The commit message is empty.", "Give one with -m.");
}

export const adopt = method({
  summary: "Land a branch, or a commit from outside the chain",
  options: "AdoptOptions",
  result: "AdoptResult",
  access: "signs",
  async run(context, options) {
    const { revision, message } = options;
    const [{ head, state }, adopted] = await Promise.all([
      context.ledger.read(),
      context.repo.resolveCommit(revision),
    ]);
    const params = { commit: adopted, revision, message };
    const outcome = await submitLanding(context, state, "adopt", params, options);
    await requireSameWork(context, "adopt", params, outcome, options);
    return report(context, ownChangesetId(head.chainId, "adopt", adopted), outcome, options);
  },
});

export const revert = method({
  summary: "Land the inverse of a changeset",
  options: "RevertOptions",
  result: "RevertResult",
  access: "signs",
  tool: { name: "revert", effect: "destroys", without: ["skipChecks"] },
  async run(context, options) {
    const { head, state } = await context.ledger.read();
    const changesetId = await changesetNamed(context, state, options.changesetId);
    // HEAD names another changeset once the revert has landed, so a retry is known by the name.
    const named = /^[0-9a-f]+$/i.test(options.changesetId) ? changesetId : options.changesetId;
    const params = { changesetId, named, message: options.message, author: context.repo.user };
    const outcome = await submitLanding(context, state, "revert", params, options);
    return report(context, ownChangesetId(head.chainId, "revert", changesetId), outcome, options);
  },
});

export const restore = method({
  summary: "Land a file or directory as an earlier commit had it",
  options: "RestoreOptions",
  result: "RestoreResult",
  access: "signs",
  tool: { name: "restore", effect: "destroys", without: ["skipChecks"] },
  async run(context, options) {
    const { repo, ledger } = context;
    const path = repositoryPath(context, options.path);
    const [{ head, state }, source] = await Promise.all([ledger.read(), repo.resolveCommit(options.to)]);
    const base = head.entry.trustedCommit;
    const batch = repo.objects.batch();
    const tree = await (await import("./restore.js")).restoredTree(repo, batch, base, path, source);
    const message =
      tidyMessage(options.message ?? "") || `Restore ${printable(path || ".")} to ${shortId(source)}`;
    const author = identityLine(repo.user, context.now());
    const proposal = batch.add(
      "commit",
      encodeCommit({ tree, parents: [base], author, committer: author, message }),
    );
    // HEAD~1 names another commit once this has landed, so a retry is known by what was typed.
    const params = {
      commit: proposal,
      typedMessage: hashJson(["restore", path, options.to, options.message ?? ""]),
    };
    const offer = { batch, keep: () => storeObjects(repo, batch) };
    const outcome = await catching(
      submitLanding(context, state, "commit", params, options, offer),
      "E_CHECK_FAILED",
    );
    if (outcome instanceof AwbsError) {
      // A commit's hint speaks of staged changes, and a restore has none.
      const { code, message: problem, hint, details } = outcome;
      throw new AwbsError(code, problem, details?.trustedFails ? hint : hints.undoWithCheckMended(), details);
    }
    return report(context, ownChangesetId(head.chainId, "commit", base, tree), outcome, options);
  },
});

/** `log` and Git show commits, so the commit that a changeset made names it too. */
async function changesetNamed({ repo }: Context, state: LedgerState, name: string): Promise<string> {
  const named = await repo.findCommit(name);
  const note = named && (await state.note(named));
  const ofCommit = note && noteField(note, "Changeset");
  const byId = await catching(resolveChangesetId(repo, state, name), "E_NOT_FOUND");
  if (byId instanceof AwbsError) return ofCommit || Promise.reject(byId);
  if (!ofCommit || ofCommit === byId || name === named) return ofCommit || byId;
  throw new AwbsError(
    "E_AMBIGUOUS_ID",
    `${name} starts both a changeset and a commit.`,
    "Give more of the id.",
  );
}

/**
 * HEAD and branches move when their work lands, so the commit that a request names cannot count against its
 * operation id. What tells new work from a retry is that it would still land something.
 */
async function requireSameWork<N extends "commit" | "adopt">(
  context: Context,
  name: N,
  params: ParamsOf<N>,
  { replayed, receipt }: Outcome,
  { operationId }: SigningOptions,
): Promise<void> {
  if (operationId === undefined || !replayed) return;
  const afresh = await catching(submit(context, name, params, { dryRun: true }), "E_CONFLICT");
  if (afresh instanceof AwbsError || afresh.operation) throw operationIdConflict(operationId, receipt!);
}

function report(
  context: Context,
  firstId: string,
  outcome: Outcome,
  options: SigningOptions,
): Promise<AdoptResult> {
  const { receipt, operation } = outcome;
  const planned = operation && isLanding(operation) ? operation.changesetId : undefined;
  return landingReport(context, receipt?.changesetId ?? planned ?? firstId, outcome, options);
}
