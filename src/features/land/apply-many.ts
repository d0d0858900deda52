// `apply A B C` and `apply --all`: each changeset gets its own commit, entry and answer.
import { Rehearsal } from "../../authority/rehearsal.js";
import { mapInChunks } from "../../base/collections.js";
import { AwbsError, rethrowBug, toAwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { requireNoPath } from "../../base/ids.js";
import { resolveChangesetId } from "../../changeset/store.js";
import { execute } from "../../context/authority-route.js";
import type { Context } from "../../context/context.js";
import { latestSnapshot, settleGuess } from "../../context/newest-entry.js";
import { landingReport } from "../../context/reports.js";
import { unsigned } from "../../context/signing.js";
import type {
  ApplyOptions,
  ApplyRequest,
  ApplyResult,
  AuthorityRequest,
  ErrorReport,
  Outcome,
} from "../../format/types.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { branchOfRequest } from "../branch/route.js";
import { newestProposals, proposalOf, withWayOn, type Proposal } from "../prospects/prospects.js";
import { applyTerms, readableChangeset, reportStored } from "./apply.js";
import { landOnBranch } from "./on-branch.js";
import { landThroughQueue } from "./queue/wait.js";

type Result = NonNullable<ApplyResult["results"]>[number];

const FOR_ONE_ONLY = ["workspace", "message", "meta", "map", "refresh", "expect"] as const;

export async function applyMany(context: Context, options: ApplyOptions): Promise<ApplyResult> {
  requireTermsForMany(options);
  settleGuess(context);
  const snapshot = await latestSnapshot(context, options);
  const ids = await (options.all ? everyView(context, snapshot) : named(context, snapshot, options));
  const proposals = new Map<string, Proposal>();
  for (const id of ids) {
    const changeset = await readableChangeset(context, id);
    if (changeset) proposals.set(id, proposalOf(changeset));
  }
  const { operationId, skipChecks } = options;
  const requests = ids.map((changesetId) => ({
    name: "apply",
    params: { ...applyTerms(context, options), changesetId, commit: proposals.get(changesetId)?.commit },
    operationId: operationId && sha256(`${operationId} ${changesetId}`),
    skipChecks,
  }));
  const answers = await landAll(context, snapshot, requests, options);

  const warnings = new Map<string, ErrorReport>();
  const results = await mapInChunks([...answers.entries()], async ([index, answer]): Promise<Result> => {
    const { params } = requests[index]!;
    const { changesetId } = params;
    const proposal = proposals.get(changesetId);
    if (answer instanceof AwbsError) {
      const error = proposal ? await withWayOn(context, answer, proposal.viewId, params) : answer;
      return { changesetId, ok: false, commit: null, error: error.toJSON() };
    }
    const { commit, branch, hint, changes, dropped, replayed, ...rest } = await reportStored(
      context,
      snapshot.state,
      changesetId,
      proposal,
      answer,
      options,
    );
    for (const warning of rest.warnings) warnings.set(warning.message, warning);
    return { changesetId, ok: true, commit, branch, hint, error: null, changes, dropped, replayed };
  });
  const landed = answers.filter(
    (answer): answer is Outcome => !(answer instanceof AwbsError) && !answer.replayed && !!answer.receipt,
  );
  const last =
    landed.sort((a, b) => a.receipt!.sequence - b.receipt!.sequence).at(-1) ??
    unsigned(snapshot.head.entry.trustedCommit);
  const report = await landingReport(context, "", { ...last, operation: undefined, dropped: [] }, options);
  const replayed = results.length > 0 && results.every((result) => result.replayed);
  return { ...report, viewId: null, changes: [], replayed, warnings: [...warnings.values()], results };
}

function requireTermsForMany(options: ApplyOptions): void {
  const single = FOR_ONE_ONLY.find((name) => options[name] !== undefined && options[name] !== false);
  if (single)
    throw new AwbsError(
      "E_USAGE",
      `--${single} is for one changeset at a time.`,
      "Apply that changeset by itself.",
    );
  if (options.all && (options.changesetId !== undefined || options.changesetIds?.length))
    throw new AwbsError("E_USAGE", "--all takes no changesets.", hints.applyAllOrNamed());
}

/** The newest changeset of each open view, unless it is empty or its command failed. */
async function everyView(context: Context, snapshot: Snapshot): Promise<string[]> {
  const [open, newest] = await Promise.all([
    snapshot.state.blobs("open-views"),
    newestProposals(context, snapshot),
  ]);
  return [...newest.values()]
    .filter(({ viewId, isEmpty, commandFailed }) => open.has(viewId) && !isEmpty && !commandFailed)
    .map(({ changesetId }) => changesetId);
}

async function named(
  { repo }: Context,
  { state }: Snapshot,
  { changesetId, changesetIds = [] }: ApplyOptions,
): Promise<string[]> {
  const ids = new Set<string>();
  for (const prefix of changesetId === undefined ? changesetIds : [changesetId, ...changesetIds]) {
    requireNoPath(prefix, "changeset");
    ids.add(await resolveChangesetId(repo, state, prefix));
  }
  return [...ids];
}

async function landAll(
  context: Context,
  { head, state }: Snapshot,
  requests: AuthorityRequest[],
  options: ApplyOptions,
): Promise<(Outcome | AwbsError)[]> {
  // The authority says what is wrong with a request whose branch cannot be told.
  const branches = new Map<AuthorityRequest, string | void>();
  for (const request of requests)
    branches.set(
      request,
      await branchOfRequest(context.repo, state, request.params as unknown as ApplyRequest).catch(rethrowBug),
    );
  const queued =
    options.dryRun || options.skipChecks !== undefined
      ? []
      : requests.filter((request) => !branches.get(request));
  const fromQueue = queued.length === 0 ? [] : await landThroughQueue(context, queued, options);
  const rehearsal = new Rehearsal(context.repo, head);
  const answer = async (request: AuthorityRequest): Promise<Outcome> => {
    const branch = branches.get(request);
    if (!options.dryRun)
      return branch ? landOnBranch(context, branch, request, options) : execute(context, request);
    const candidate = await rehearsal.add(request, context.now());
    if (!candidate) return execute(context, { ...request, dryRun: true });
    return {
      ...unsigned(head.entry.trustedCommit),
      operation: candidate.operation,
      dropped: candidate.dropped,
    };
  };
  const answers: (Outcome | AwbsError)[] = [];
  for (const request of requests)
    answers.push(fromQueue[queued.indexOf(request)] ?? (await answer(request).catch(toAwbsError)));
  return answers;
}
