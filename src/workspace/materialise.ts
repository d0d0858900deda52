// The files of a copied view. Those that the cache has are copied from there, and the others come from Git.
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
import { CacheLease } from "./cache-lease.js";
import { shelfOf } from "./cache-shelves.js";
import { locateIn, writeFiles, type CachedFile } from "./file-writing.js";
import { describeProjection, directoriesWithOtherAttributes } from "./layer-plan.js";
import { stackEntries } from "./layer-index.js";
import { Layers, type Stack } from "./layers.js";
import type { Projection } from "./projection.js";

/** A smaller view comes from Git as quickly. */
const MIN_FILES = 200;
const MAX_MISSING_SHARE = 0.2;
/** A view that is made only once should cost no disk space. */
const MISSES_BEFORE_CACHING = 1;
/** Renewing costs more than a view, so files that go stale at once must not be cached again each time. */
const MISSES_BEFORE_RENEWING = 8;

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
    const source = projection.files.length < MIN_FILES ? undefined : await sourceFor(repo, lease, view);
    const { entries, foundDamage } = await writeFiles(repo, directory, projection, (file) =>
      source?.find(file),
    );
    if (foundDamage) for (const layer of source!.stack.layers) lease.condemn(layer);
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

async function sourceFor(repo: Repository, lease: CacheLease, view: View): Promise<Source | undefined> {
  const { batch, baseTree, scope, projection } = view;
  const layers = Layers.of(repo, lease, scope);
  const open = (stack: Stack | undefined): Source | undefined => stack && sourceOn(repo, stack, projection);
  const suffices = (source: Source | undefined): boolean =>
    !!source &&
    projection.files.filter((file) => !source.has(file)).length <=
      projection.files.length * MAX_MISSING_SHARE;

  const own = open(await layers.latest());
  if (suffices(own)) return own;
  const described: LayerRecord = await describeProjection(batch, baseTree, projection);
  const closest = open(await layers.closest(described));
  // The index of a much larger view is slow to read, so this one gets its own once it is made again.
  if (suffices(closest) && closest!.stack.view.files < 2 * described.files) return closest;
  const tally = join(shelfOf(repo, "demand"), layers.series);
  makeDirectory(shelfOf(repo, "demand"));
  appendFileSync(tally, ".");
  if ((lstat(tally)?.size ?? 0) <= (own ? MISSES_BEFORE_RENEWING : MISSES_BEFORE_CACHING)) return closest;
  remove(tally);
  return open(await layers.show(baseTree, { described }));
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
