// The files of a copied view. Those that the cache has are copied from there, and the others come from Git.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../base/paths.js";
import { formatNumber } from "../base/text.js";
import type { LayerRecord } from "../format/types.js";
import { type IndexEntry } from "../git/index-file.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { sameEntry, type TreeFile } from "../git/tree.js";
import type { Scope } from "../scope/scope.js";
import { lstat, makeDirectory, remove } from "../system/files.js";
import { packagePath } from "../system/package.js";
import type { CacheFilling } from "./cache-filler.js";
import { CacheLease } from "./cache-lease.js";
import { shelfOf } from "./cache-shelves.js";
import { locateIn, writeFiles, type CachedFile } from "./file-writing.js";
import { stackEntries } from "./layer-index.js";
import { describeProjection, directoriesWithOtherAttributes } from "./layer-plan.js";
import { Layers, type Stack } from "./layers.js";
import type { Projection } from "./projection.js";

/** A smaller view comes from Git as quickly. */
const MIN_FILES = 200;
const MAX_MISSING_SHARE = 0.2;
/** A view that is made only once should cost no disk space. */
const MISSES_BEFORE_CACHING = 1;
/** Renewing costs more than a view, so files that go stale at once must not be cached again each time. */
const MISSES_BEFORE_RENEWING = 8;

/** Caching a view and then copying it takes twice as long as writing it. */
const MAX_FILES_TO_WAIT_FOR = 5000;

interface View {
  batch: ObjectBatch;
  baseTree: string;
  scope: Scope;
  projection: Projection;
}

/** Writes the view into the empty `directory`, and returns each file with the stamp that it has there. */
export async function materialise(repo: Repository, directory: string, view: View): Promise<IndexEntry[]> {
  const { projection } = view;
  repo.onProgress({ task: `Writing files (${formatNumber(projection.files.length)})` });
  const lease = new CacheLease(repo);
  try {
    const { source, isWanted } =
      projection.files.length < MIN_FILES ? {} : await chooseSource(repo, lease, view);
    const { entries, foundDamage } = await writeFiles(repo, directory, projection, (file) =>
      source?.find(file),
    );
    if (foundDamage) for (const layer of source!.stack.layers) lease.condemn(layer);
    if (isWanted) fillInBackground(repo, view);
    await lease.trim();
    return entries;
  } finally {
    lease.release();
  }
}

interface Source {
  stack: Stack;
  has(file: TreeFile): boolean;
  find(file: TreeFile): CachedFile | undefined;
}

/** `isWanted` says that the view should be in the cache, and is too large to wait for that. */
async function chooseSource(
  repo: Repository,
  lease: CacheLease,
  view: View,
): Promise<{ source?: Source | undefined; isWanted?: boolean }> {
  const { batch, baseTree, scope, projection } = view;
  const layers = Layers.of(repo, lease, scope);
  const open = (stack: Stack | undefined): Source | undefined => stack && sourceOn(repo, stack, projection);
  const suffices = (source: Source | undefined): boolean =>
    !!source &&
    projection.files.filter((file) => !source.has(file)).length <=
      projection.files.length * MAX_MISSING_SHARE;

  const own = open(await layers.latest());
  if (suffices(own)) return { source: own };
  const described: LayerRecord = await describeProjection(batch, baseTree, projection);
  const closest = open(await layers.closest(described));
  // The index of a much larger view is slow to read, so this one gets its own once it is made again.
  if (suffices(closest) && closest!.stack.view.files < 2 * described.files) return { source: closest };
  const tally = join(shelfOf(repo, "demand"), layers.series);
  makeDirectory(shelfOf(repo, "demand"));
  appendFileSync(tally, ".");
  if ((lstat(tally)?.size ?? 0) <= (own ? MISSES_BEFORE_RENEWING : MISSES_BEFORE_CACHING))
    return { source: closest };
  remove(tally);
  if (described.files > MAX_FILES_TO_WAIT_FOR && !suffices(closest))
    return { source: closest, isWanted: true };
  return { source: open(await layers.show(baseTree, { described })) };
}

/** If it fails, later views come from Git as this one did. */
function fillInBackground({ gitDir, workTree, env }: Repository, { baseTree, scope }: View): void {
  const filling: CacheFilling = { gitDir, workTree, baseTree, rules: scope.rules };
  const words = ["-n", "19", process.execPath, packagePath("dist/workspace/cache-filler.js")];
  const filler = spawn("nice", words, { cwd: "/", env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  filler.on("error", () => undefined).unref();
  filler.stdin.on("error", () => undefined).end(JSON.stringify(filling));
}

function sourceOn(repo: Repository, stack: Stack, { attributes }: Projection): Source | undefined {
  const cached = stackEntries(repo.objects.format, stack.layers);
  if (!cached) return undefined;
  const converted = directoriesWithOtherAttributes(stack.view.attributes, attributes);
  const locate = locateIn(stack);
  const has = (file: TreeFile): boolean =>
    sameEntry(file, cached.get(file.path)) && !converted.some((directory) => isWithin(file.path, directory));
  const find = (file: TreeFile): CachedFile | undefined => {
    const size = has(file) ? cached.get(file.path)!.stamp?.size : undefined;
    return size === undefined ? undefined : { from: locate(file.path), size };
  };
  return { stack, has, find };
}
