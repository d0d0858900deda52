// The files of a copied view. Those that the cache has are copied from there, and the others come from Git.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { byPath } from "../base/paths.js";
import { formatNumber } from "../base/text.js";
import type { LayerRecord } from "../format/types.js";
import type { IndexEntry } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import type { TreeFile } from "../git/tree.js";
import { listFiles } from "../git/tree-walk.js";
import type { Scope } from "../scope/scope.js";
import { lstat, makeDirectory, remove } from "../system/files.js";
import { packagePath } from "../system/package.js";
import type { CacheFilling } from "./cache-filler.js";
import type { CacheLease } from "./cache-lease.js";
import { shelfOf } from "./cache-shelves.js";
import { locateIn, writeFiles, type CachedFile } from "./file-writing.js";
import { stackEntries } from "./layer-index.js";
import { changesOver, treesOf, unlessPruned } from "./layer-plan.js";
import { Layers, type Stack } from "./layers.js";

/** A smaller view comes from Git as quickly. */
const MIN_FILES = 200;
const MAX_MISSING_SHARE = 0.2;
/** A view that is made only once should cost no disk space. */
const MISSES_BEFORE_CACHING = 1;
/** Renewing costs more than a view, so files that go stale at once must not be cached again each time. */
const MISSES_BEFORE_RENEWING = 8;

/** Caching a view and then copying it takes twice as long as writing it. */
const MAX_FILES_TO_WAIT_FOR = 5000;

interface Source {
  stack: Stack;
  /** The stack's files that the view does not change, by path. */
  cached: Map<string, IndexEntry>;
  /** The view's files that the stack lacks. */
  missing: TreeFile[];
}

export class CopiedView {
  private constructor(
    private readonly repo: Repository,
    private readonly lease: CacheLease,
    private readonly scope: Scope,
    private readonly layers: Layers,
    /** The stack that this scope used last. */
    private readonly own: Stack | undefined,
    readonly view: LayerRecord,
  ) {}

  static async open(
    repo: Repository,
    lease: CacheLease,
    scope: Scope,
    baseTree: string,
  ): Promise<CopiedView> {
    const layers = Layers.of(repo, lease, scope);
    const own = await layers.latest();
    return new CopiedView(repo, lease, scope, layers, own, await layers.describe(baseTree, own));
  }

  /** Writes the view into the empty `directory`, and returns each file with the stamp that it has there. */
  async write(directory: string): Promise<IndexEntry[]> {
    const { repo, lease, view } = this;
    repo.onProgress({ task: `Writing files (${formatNumber(view.files)})` });
    const { source, isWanted } = view.files < MIN_FILES ? {} : await this.chooseSource();
    const { entries, foundDamage } = await writeFiles(
      repo,
      directory,
      { files: await this.files(source), attributes: view.attributes },
      source && finderIn(source),
    );
    if (foundDamage) for (const layer of source!.stack.layers) lease.condemn(layer);
    if (isWanted) this.cacheInBackground();
    await lease.trim();
    return entries;
  }

  /** A stack of this scope holds no file outside the view, so its index spares reading the view's trees. */
  private async files(source: Source | undefined): Promise<TreeFile[]> {
    if (source?.stack.layers[0]!.series === this.layers.series)
      return [...source.cached.values(), ...source.missing].sort(byPath);
    return listFiles(treesOf(this.repo, this.view), this.view.tree);
  }

  /** `isWanted` says that the view should be in the cache, and is too large to wait for that. */
  private async chooseSource(): Promise<{ source?: Source | undefined; isWanted?: boolean }> {
    const { repo, layers, view } = this;
    const suffices = (source: Source | undefined): boolean =>
      !!source && source.missing.length <= view.files * MAX_MISSING_SHARE;

    const own = await this.sourceOn(this.own);
    if (suffices(own)) return { source: own };
    const closest = await this.sourceOn(await layers.closest(view));
    // The index of a much larger view is slow to read, so this one gets its own once it is made again.
    if (suffices(closest) && closest!.stack.view.files < 2 * view.files) return { source: closest };
    const tally = join(shelfOf(repo, "demand"), layers.series);
    makeDirectory(shelfOf(repo, "demand"));
    appendFileSync(tally, ".");
    if ((lstat(tally)?.size ?? 0) <= (own ? MISSES_BEFORE_RENEWING : MISSES_BEFORE_CACHING))
      return { source: closest };
    remove(tally);
    if (view.files > MAX_FILES_TO_WAIT_FOR && !suffices(closest)) return { source: closest, isWanted: true };
    return { source: await this.sourceOn(await layers.show(view.baseTree, { described: view })) };
  }

  private async sourceOn(stack: Stack | undefined): Promise<Source | undefined> {
    if (!stack) return undefined;
    const { repo, view, scope } = this;
    const changes = await unlessPruned(changesOver(treesOf(repo, stack.view, view), stack.view, view, scope));
    const cached = changes && stackEntries(repo.objects.format, stack.layers);
    if (!cached) return undefined;
    for (const { path } of changes) cached.delete(path);
    return {
      stack,
      cached,
      missing: changes.flatMap(({ path, after }) => (after ? { ...after, path } : [])),
    };
  }

  /** If it fails, later views come from Git as this one did. */
  private cacheInBackground(): void {
    const { gitDir, workTree, env } = this.repo;
    const filling: CacheFilling = { gitDir, workTree, baseTree: this.view.baseTree, rules: this.scope.rules };
    const words = ["-n", "19", process.execPath, packagePath("dist/workspace/cache-filler.js")];
    const filler = spawn("nice", words, {
      cwd: "/",
      env,
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    filler.on("error", () => undefined).unref();
    filler.stdin.on("error", () => undefined).end(JSON.stringify(filling));
  }
}

function finderIn({ stack, cached }: Source): (file: TreeFile) => CachedFile | undefined {
  const locate = locateIn(stack);
  return ({ path }) => {
    const size = cached.get(path)?.stamp?.size;
    return size === undefined ? undefined : { from: locate(path), size };
  };
}
