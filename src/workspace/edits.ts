import { mapInChunks } from "../base/collections.js";
import { ancestorsOf, byPath } from "../base/paths.js";
import { formatNumber } from "../base/text.js";
import type { Contract, WorkspaceRecord } from "../format/types.js";
import { hashFiles, ruleFilesAbove } from "../git/convert.js";
import type { IndexEntry } from "../git/index-file.js";
import { storeFiles } from "../git/lfs-content.js";
import type { Repository } from "../git/repository.js";
import { asFile, ATTRIBUTES_FILE, isRegular, sameEntry } from "../git/tree.js";
import { entryAt, type FileEdit } from "../git/tree-walk.js";
import { Scope } from "../scope/scope.js";
import { sparsePaths } from "./agent-git.js";
import { conflictViolation, unresolved } from "./conflicts.js";
import { requireReadyFilters } from "./filter-readiness.js";
import { oldFileViolation, outdatedPaths } from "./old-files.js";
import { project } from "./projection.js";
import type { Registry } from "./registry.js";
import { scanWorkspace, type Scan } from "./scan.js";
import { copySteadily, isTrulyIn } from "./steady-copy.js";
import { uneditedFiles } from "./unedited.js";
import { wronglyConverted } from "./unlanded-attributes.js";
import type { Upper } from "./upper.js";

export interface WorkspaceEdits extends Pick<Scan, "violations" | "passedOver"> {
  /** How the files differ from the view's base, sorted by path. */
  edits: FileEdit[];
  /** The size on disk of each new content, by object id. */
  sizes?: ReadonlyMap<string, number>;
}

export interface ScannedEdits extends WorkspaceEdits, Pick<Scan, "suspects"> {
  /** The files that the view began with. */
  baseline: readonly IndexEntry[];
}

interface EditsQuestion {
  record: WorkspaceRecord;
  contract: Contract;
  /** Write new content to the database's objects. */
  store: boolean;
  /** Look at this much only. */
  part?: Upper;
  /** A free path, given while a command may be changing the workspace. The files are read from a copy there. */
  steadyCopy?: string;
}

/** The files that a view began with. */
export async function baselineOf(
  repo: Repository,
  registry: Registry,
  { viewId, baseCommit, scope }: Contract,
): Promise<readonly IndexEntry[]> {
  const { objects } = repo;
  return (
    registry.baseline(viewId) ??
    (await project(objects.batch(), await objects.treeOf(baseCommit), new Scope(scope))).files
  );
}

/** A file that the agent's `git sparse-checkout` took off the disk is not deleted. */
async function withoutSparse(repo: Repository, root: string, missing: IndexEntry[]): Promise<IndexEntry[]> {
  const leftOut = new Set(missing.length > 0 ? await sparsePaths(repo, root) : []);
  if (leftOut.size === 0) return missing;
  return missing.filter(({ path }) => ![path, ...ancestorsOf(path)].some((at) => leftOut.has(at)));
}

export async function readEdits(
  repo: Repository,
  registry: Registry,
  { record, contract, store, part, steadyCopy }: EditsQuestion,
): Promise<ScannedEdits> {
  const { objects } = repo;
  repo.onProgress({ task: "Looking for changes" });
  const scope = new Scope(contract.scope);
  const baseTree = await objects.treeOf(contract.baseCommit);
  const upper = record.mounted
    ? await (
        await import("./upper.js")
      ).readUpper(repo, record, baseTree, scope, registry.baseline(contract.viewId))
    : part;
  const baseline = upper?.baseline ?? (await baselineOf(repo, registry, contract));
  const conflicts = unresolved(record.path, record.conflicts);
  const found = await scanWorkspace(repo, {
    record: {
      ...record,
      uncollected: [...record.uncollected, ...conflicts.flatMap(({ note }) => note ?? [])],
    },
    baseline,
    baseTree,
    scope,
    upper,
  });
  const scan = steadyCopy ? copySteadily(record.path, found, steadyCopy) : found;
  const directory = steadyCopy ?? record.path;

  const { passedOver } = scan;
  const missing = await withoutSparse(repo, record.path, scan.missing);
  const violations = [...scan.violations, ...conflicts.map(conflictViolation)];
  if (scan.submodules.length > 0) {
    const { submoduleViolations } = await import("./submodule-edits.js");
    for (const found of await submoduleViolations(repo, record, baseTree, scope, scan.submodules))
      if (!steadyCopy || isTrulyIn(record.path, found.path)) violations.push(found);
  }
  const suspects = [...scan.suspects.keys()];

  const earlier = await mapInChunks(suspects, async (path) => {
    const version = asFile(await entryAt(objects, baseTree, path));
    return version ? [{ ...version, path }] : [];
  });
  const before = new Map(earlier.flat().map((file) => [file.path, file]));
  const attributes = await ruleFilesAbove(objects, baseTree, ATTRIBUTES_FILE, suspects);
  const known = [
    ...attributes.filter(({ path }) => !scope.shows(path) || upper?.isUntouched(path)),
    ...before.values(),
  ];
  repo.onProgress({ task: `Reading changed files (${formatNumber(suspects.length)})` });
  await requireReadyFilters(repo, record, directory, { paths: suspects, attributes, known });
  const hashed = await (store
    ? storeFiles(repo, directory, suspects, known)
    : hashFiles(repo, directory, suspects, { known, store }));

  const differing = hashed.filter((file) => !sameEntry(file, before.get(file.path)));
  const doubts = differing.flatMap(({ path, mode, oid: added }) => {
    const version = before.get(path);
    return version?.mode === mode && isRegular(version)
      ? [{ ...version, added, isResized: scan.resized.has(path) }]
      : [];
  });
  const unedited = await uneditedFiles(repo, directory, baseTree, doubts);
  const edits: FileEdit[] = [
    ...differing
      .filter(({ path }) => !unedited.has(path))
      .map(({ path, mode, oid }) => ({ path, after: { mode, oid } })),
    ...missing.map(({ path }) => ({ path, after: null })),
  ];
  violations.push(...(await wronglyConverted(repo, directory, scope, edits, { base: attributes, known })));
  if ((contract.predecessor || record.history) && !part && edits.length > 0) {
    const outdated = await outdatedPaths(repo, record, contract.baseCommit);
    for (const { path } of edits)
      if (outdated.has(path)) violations.push(oldFileViolation(path, outdated.get(path)!));
  }
  const sizes = new Map(hashed.map(({ path, oid }) => [oid, scan.suspects.get(path)!.size]));
  return { edits: edits.sort(byPath), violations, passedOver, sizes, baseline, suspects: scan.suspects };
}
