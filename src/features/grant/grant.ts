// A grant is a refresh whose successor has a wider scope. An open view keeps its base, so a grant merges nothing.
import { branchAfter } from "../../authority/target.js";
import { AwbsError } from "../../base/errors.js";
import { listSome, printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { repositoryPath, scopeRulesFor } from "../../context/user-paths.js";
import type {
  Contract,
  ErrorReport,
  ViewGrantOptions,
  ViewGrantResult,
  WorkspaceRecord,
} from "../../format/types.js";
import { DIRECTORY, sameEntry } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { requireView, successorScope, widenedScope, type Widening } from "../../ledger/views.js";
import { fromContractPath, Scope, toContractPath } from "../../scope/scope.js";
import { shownFiles } from "../../workspace/projection.js";
import { baseFor } from "../branch/base.js";
import { takeFetched } from "../follow/upstream.js";
import { findRefreshable, refreshWorkspace } from "../refresh/refresh.js";

export async function grantScope(context: Context, options: ViewGrantOptions): Promise<ViewGrantResult> {
  if (!options.read?.length && !options.write?.length)
    throw new AwbsError("E_USAGE", "The grant names no path.", "Give `--read PATH` or `--write PATH`.");
  const known = await context.ledger.read();
  const { snapshot, warnings } = await takeFetched(context, known, options);
  const record = await findRefreshable(context, snapshot, options);
  const view = await requireView(snapshot.state, record.viewId);
  const { contract } = view;
  const newest = await context.repo.objects.treeOf(
    await baseFor(context, snapshot, branchAfter(view), { dryRun: true }),
  );
  const grant = await widening(context, snapshot, contract, newest, options);
  const result = await refreshWorkspace(context, snapshot, record.path, { ...options, grant });
  // When nothing was taken, the refresh has given the same warnings.
  if (snapshot !== known) result.warnings.unshift(...warnings);
  if (result.predecessor && !result.replayed) {
    if (view.state === "open")
      result.warnings.push(...(await outdatedWarnings(context, contract, newest, grant, result.viewId)));
    if (grant.write.length > 0 && (await context.registry.isAtWork(record, "runner")))
      result.warnings.push(stillMounted(record));
  }
  const { hidden } = await snapshot.state.file("policy");
  return { ...result, scope: widenedScope(successorScope(contract, hidden), grant) };
}

async function widening(
  context: Context,
  { state }: Snapshot,
  { scope: rules }: Contract,
  tree: string,
  options: ViewGrantOptions,
): Promise<Widening> {
  const { objects } = context.repo;
  const policy = await state.file("policy");
  const fromTop = (typed: string[] = []): string[] =>
    typed.map((path) => toContractPath(repositoryPath(context, path)));
  const selection = { read: fromTop(options.read), write: fromTop(options.write), hide: rules.hide };
  const granted = await scopeRulesFor({ ...context, prefix: "" }, tree, policy, selection);
  const scope = new Scope(granted);
  for (const path of [...granted.read, ...granted.write].map(fromContractPath)) {
    const isDirectory = path !== "" && (await entryAt(objects, tree, path))?.mode === DIRECTORY;
    if (path === "" || !scope.hides(path, isDirectory)) continue;
    const byPolicy = new Scope({ ...granted, hide: [] }).hides(path, isDirectory);
    throw new AwbsError(
      "E_SCOPE_VIOLATION",
      `${printable(path)} is hidden by the ${byPolicy ? "policy" : "view"}, and a grant reveals nothing that is hidden.`,
      byPolicy ? hints.hiddenFromEveryView() : hints.continueWithoutHiding(),
    );
  }
  if (rules.writeGlob.length === 0) return { read: granted.read, write: granted.write };
  // A path to read would win over the patterns to write, so only the files that the view lacks are named.
  const shown = new Scope(rules);
  const files = await shownFiles(objects, new Scope({ ...granted, write: [] }), "", {
    mode: DIRECTORY,
    oid: tree,
  });
  return { read: files.map(({ path }) => path).filter((path) => !shown.shows(path)), write: granted.write };
}

async function outdatedWarnings(
  { repo: { objects } }: Context,
  { baseCommit }: Contract,
  newest: string,
  { read, write }: Widening,
  viewId: string,
): Promise<ErrorReport[]> {
  const base = await objects.treeOf(baseCommit);
  const changed: string[] = [];
  for (const path of base === newest ? [] : [...read, ...write]) {
    const [before, now] = await Promise.all(
      [base, newest].map((tree) => entryAt(objects, tree, fromContractPath(path))),
    );
    if (!sameEntry(before, now)) changed.push(path);
  }
  if (changed.length === 0) return [];
  return [
    {
      code: "E_CONFLICT",
      message: `Others have changed ${listSome(changed)} since the view's base, and the workspace has the older version.`,
      hint: hints.refreshWhenIdle(viewId),
    },
  ];
}

const stillMounted = ({ runId }: WorkspaceRecord): ErrorReport => ({
  code: "E_LOCKED",
  message:
    "The run is still going, and a path that its sandbox has mounted read-only stays so until the command ends.",
  hint: hints.resumeAfterGrant(runId!),
});
