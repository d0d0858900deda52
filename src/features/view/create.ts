// Making a view: the options, the directory and the contract. How the directory is filled is the caller's choice.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { operationIdConflict } from "../../authority/transaction.js";
import { branchFields } from "../../context/branch-fields.js";
import type { Context } from "../../context/context.js";
import { manifestOf } from "../../context/manifest.js";
import { earlierReceipt, signedFields, submit } from "../../context/signing.js";
import {
  type Contract,
  type Outcome,
  type ViewCreateOptions,
  type ViewCreateRequest,
  type ViewCreateResult,
  type ViewManifest,
  type WorkspaceRecord,
} from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { requireView } from "../../ledger/views.js";
import { Scope } from "../../scope/scope.js";
import { makeDirectory, realPath } from "../../system/files.js";
import { writeAdditions, type Additions } from "../../workspace/additions.js";
import { populate } from "../../workspace/populate.js";
import { project } from "../../workspace/projection.js";
import { claimSite } from "../../workspace/site.js";
import { baseFor, baseWarnings, branchTerms } from "../branch/base.js";
import { takeFetched } from "../follow/upstream.js";
import type { ViewContents } from "./contents.js";
import type { Origin } from "./from-changeset.js";
import { idlePatterns } from "./idle-patterns.js";
import type { Setup } from "./presets.js";
import { viewTerms, type MakeViewOptions } from "./terms.js";

export interface Filling {
  /** Its directory is claimed and empty. */
  record: WorkspaceRecord;
  manifest: ViewManifest;
  /** What the host puts beside the view's files. */
  additions: Additions;
  /** Call it once the files are there, with the record as it then is. It makes the edits of `--from`. */
  edit?: ((record: WorkspaceRecord) => Promise<void>) | undefined;
}

/** Fills the directory, and returns the number of files in the view. */
export type Fill = (context: Context, filling: Filling) => Promise<number>;

export const copyIn: Fill = async ({ repo, registry, now }, { record, manifest, additions }) => {
  const files = await populate(repo, registry, record, manifest, now());
  await writeAdditions(record.path, additions);
  return files;
};

/** A view that asks for a setup, before its directory is claimed. */
export interface PlannedView {
  setup: Setup;
  request: ViewCreateRequest;
  additions: Additions;
  contents: ViewContents;
}

export async function makeView(
  context: Context,
  options: MakeViewOptions,
  { fill, setUp }: { fill: Fill; setUp(planned: PlannedView): Promise<unknown> },
): Promise<ViewCreateResult> {
  const { repo, ledger, registry } = context;
  const { snapshot, warnings: upstreamWarnings } = await takeFetched(context, await ledger.read(), options);
  const { head, state } = snapshot;
  const used = await earlierReceipt(state, options);
  // A repeated request is read against the commit that the first one saw.
  const first = used?.viewId === undefined ? undefined : await state.view(used.viewId);
  const origin =
    options.from === undefined
      ? undefined
      : await (await import("./from-changeset.js")).findOrigin(context, snapshot, options.from);
  const branch = options.branch ?? origin?.branch;
  const target = await branchTerms(context, snapshot, { branch, label: options.label });
  const newest = first?.contract.baseCommit ?? (await baseFor(context, snapshot, target.branch, options));
  const ofBase = [...upstreamWarnings, ...(await baseWarnings(context, snapshot, branch, newest))];
  const viewId = randomUUID();
  const {
    terms,
    additions,
    contents,
    setup,
    baseCommit,
    edit,
    warnings: ofSelection,
  } = await planView(context, snapshot, { newest, origin, viewId: used?.viewId ?? viewId }, options);
  const request: ViewCreateRequest = { ...terms, ...target, viewId, baseCommit };
  const sign = async (): Promise<Outcome> => {
    const signed = await submit(context, "view-create", request, options);
    return {
      ...signed,
      warnings: [
        ...ofBase,
        ...signed.warnings,
        ...idlePatterns(terms.scope),
        ...ofSelection,
        ...contents.warnings,
      ],
    };
  };
  if (used || options.dryRun) return withoutNewWorkspace(context, request, await sign(), options);

  if (setup) await setUp({ setup, request, additions, contents });
  if (options.out === undefined) makeDirectory(join(context.home, "workspaces"), 0o700);
  const path = realPath(options.out ?? join(context.home, "workspaces", viewId));
  const { record, abandon, finish, warnings } = await claimSite(
    repo,
    registry,
    async () => (await ledger.read()).state,
    {
      path,
      viewId,
      ...contents.record,
    },
  );
  const { scope } = terms;
  let outcome: Outcome;
  try {
    const manifest = manifestOf(context, { ...request, chainId: head.chainId });
    // The contract is signed last, so that no failure leaves an open view behind.
    const files = await fill(context, {
      record,
      manifest,
      additions,
      edit: edit && ((filled) => edit(filled, manifest)),
    });
    if (record.uncollected.length > 0) registry.save({ ...registry.filedAt(path)!, addedAt: Date.now() });
    outcome = await sign();
    outcome.warnings.push(...warnings);
    if (!outcome.replayed)
      return {
        viewId,
        workspace: path,
        baseCommit,
        ...(await branchFields(state, contractIn(outcome) ?? request)),
        scope,
        files,
        added: record.uncollected,
        ...signedFields(outcome, options),
      };
  } catch (error) {
    abandon();
    throw error;
  } finally {
    finish();
  }
  abandon();
  return withoutNewWorkspace(context, request, outcome, options);
}

/** The terms of a new view, and its base, which `--from` can make an older commit than `newest`. */
async function planView(
  context: Context,
  snapshot: Snapshot,
  { newest, origin, viewId }: { newest: string; origin: Origin | undefined; viewId: string },
  options: MakeViewOptions,
) {
  if (!origin)
    return { ...(await viewTerms(context, snapshot, newest, options)), baseCommit: newest, edit: undefined };
  const { baseForOrigin, startFrom, withWholeMoves } = await import("./from-changeset.js");
  const termsOn = (commit: string) =>
    viewTerms(context, snapshot, commit, { ...options, model: origin.contract });
  const onNewest = await termsOn(newest);
  const { scope } = onNewest.additions;
  const carried = await withWholeMoves(context.repo, origin, scope);
  const { baseCommit, warnings } = await baseForOrigin(context.repo, carried, scope, { newest, viewId });
  const planned = baseCommit === newest ? onNewest : await termsOn(baseCommit);
  const edit = (record: WorkspaceRecord, manifest: ViewManifest) =>
    startFrom(context, record, manifest, carried);
  return { ...planned, warnings: [...planned.warnings, ...warnings], baseCommit, edit };
}

/** The authority names the branch where the request leaves that to it. */
const contractIn = ({ operation }: Outcome): Contract | undefined =>
  operation && "contract" in operation ? operation.contract : undefined;

/** The result of a dry run, or of a request that an earlier one has answered. */
async function withoutNewWorkspace(
  context: Context,
  request: ViewCreateRequest,
  outcome: Outcome,
  options: ViewCreateOptions,
): Promise<ViewCreateResult> {
  const { repo, ledger, registry } = context;
  const { receipt } = outcome;
  const { state } = await ledger.read();
  const contract = receipt
    ? (await requireView(state, receipt.viewId!)).contract
    : (contractIn(outcome) ?? request);
  const { viewId, baseCommit, scope } = contract;
  const { path: workspace = null, uncollected: added = [] } =
    registry.all().find((record) => record.viewId === viewId) ?? {};
  if (workspace && options.out !== undefined && realPath(options.out) !== workspace)
    throw operationIdConflict(options.operationId!, receipt!);
  const { files } = await project(
    repo.objects.batch(),
    await repo.objects.treeOf(baseCommit),
    new Scope(scope),
  );
  return {
    viewId,
    workspace,
    baseCommit,
    ...(await branchFields(state, contract)),
    scope,
    files: files.length,
    added,
    ...signedFields(outcome, options),
  };
}
