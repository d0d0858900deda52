import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { operationIdConflict } from "../../authority/transaction.js";
import { parseDuration } from "../../base/duration.js";
import { sha256 } from "../../base/hash.js";
import {
  FORMAT_VERSION,
  type Outcome,
  type ViewCreateOptions,
  type ViewCreateRequest,
  type ViewCreateResult,
} from "../../format/types.js";
import { requireView } from "../../ledger/views.js";
import { Scope } from "../../scope/scope.js";
import { makeDirectory, realPath } from "../../system/files.js";
import { populate } from "../../workspace/populate.js";
import { project } from "../../workspace/projection.js";
import { claimSite } from "../../workspace/site.js";
import type { Context } from "../context.js";
import { method } from "../method.js";
import { prepareToSign, signedFields, submit } from "../signing.js";
import { scopeRulesFor } from "../user-paths.js";

/** Signs a contract, and writes the files that it selects from the trusted commit into a new workspace. */
export const createView = method("ViewCreateOptions", async (context, options): Promise<ViewCreateResult> => {
  prepareToSign(context);
  const { repo, ledger, registry } = context;
  const { head, state } = await ledger.read();
  const { mode, isolation, label, maxFiles, maxBytes, ttl, operationId } = options;
  const used =
    operationId === undefined ? undefined : (await state.get("operations", sha256(operationId)))?.receipt;
  // A repeated request is read against the commit that the first one saw.
  const first = used?.viewId === undefined ? undefined : await state.view(used.viewId);
  const baseCommit = first?.contract.baseCommit ?? head.entry.trustedCommit;
  const scope = await scopeRulesFor(
    context,
    await repo.objects.treeOf(baseCommit),
    await state.file("policy"),
    options,
  );
  const viewId = randomUUID();
  const request: ViewCreateRequest = {
    viewId,
    baseCommit,
    scope,
    mode,
    isolation,
    label,
    maxFiles,
    maxBytes,
    ttlMs: ttl === undefined ? undefined : parseDuration(ttl),
  };
  if (used || options.dryRun)
    return withoutNewWorkspace(
      context,
      request,
      await submit(context, "view-create", request, options),
      options,
    );

  if (options.out === undefined) makeDirectory(join(context.home, "workspaces"), 0o700);
  const path = realPath(options.out ?? join(context.home, "workspaces", viewId));
  const git = options.noGit ? "none" : options.standalone ? "standalone" : "shared";
  const site = await claimSite(repo, registry, async () => (await ledger.read()).state, {
    path,
    viewId,
    git,
    uncollected: [],
  });
  let outcome: Outcome;
  try {
    const manifest = {
      formatVersion: FORMAT_VERSION,
      viewId,
      chainId: head.chainId,
      cloneId: ledger.pins.find()!.cloneId,
      baseCommit,
      scope,
    } as const;
    // The contract is signed last, so that no failure leaves an open view behind.
    const files = await populate(repo, registry, site.record, manifest, context.now());
    outcome = await submit(context, "view-create", request, options);
    if (!outcome.replayed)
      return { viewId, workspace: path, baseCommit, scope, files, ...signedFields(outcome, options) };
  } catch (error) {
    site.abandon();
    throw error;
  }
  site.abandon();
  return withoutNewWorkspace(context, request, outcome, options);
});

/** The result of a dry run, or of a request that an earlier one has answered. */
async function withoutNewWorkspace(
  context: Context,
  request: ViewCreateRequest,
  outcome: Outcome,
  options: ViewCreateOptions,
): Promise<ViewCreateResult> {
  const { repo, ledger, registry } = context;
  const { receipt } = outcome;
  const { viewId, baseCommit, scope } = receipt
    ? (await requireView((await ledger.read()).state, receipt.viewId!)).contract
    : request;
  const workspace = registry.all().find((record) => record.viewId === viewId)?.path ?? null;
  if (workspace && options.out !== undefined && realPath(options.out) !== workspace)
    throw operationIdConflict(options.operationId!, receipt!);
  const { files } = await project(
    repo.objects.batch(),
    await repo.objects.treeOf(baseCommit),
    new Scope(scope),
  );
  return { viewId, workspace, baseCommit, scope, files: files.length, ...signedFields(outcome, options) };
}
