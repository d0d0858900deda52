// A mounted view is an overlay. From the top: the workspace, which takes all that the command writes; a layer made
// for this one command; the layer of a setup, if there is one; and the cached layers of the view.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { allFinished } from "../base/collections.js";
import { isWithin, onDisk, parentOf } from "../base/paths.js";
import type { LayerRecord, ViewManifest, WorkspaceRecord } from "../format/types.js";
import { encodeIndex, type IndexEntry } from "../git/index-file.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { DIRECTORY, type TreeFile } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import { Scope } from "../scope/scope.js";
import { isInside, lstat, makeDirectory } from "../system/files.js";
import { isFromSetup, writeAdditions, type Additions, type Provided } from "./additions.js";
import { filesOf, type CacheLease } from "./cache-lease.js";
import { locateIn, writeFiles } from "./file-writing.js";
import { filesToRenew } from "./fresh-files.js";
import { writeGiven } from "./given.js";
import { writeStackIndex } from "./layer-index.js";
import { treesOf } from "./layer-plan.js";
import { Layers, type Stack } from "./layers.js";
import { writeManifest } from "./manifest.js";
import { MOUNT_POINT, stageOverlays, type Overlay } from "./overlay.js";
import { writeOwnRepository } from "./own-repository.js";
import { showsAtLeast } from "./projection.js";
import { divideProvided, providedOverlays } from "./provided-mounts.js";
import type { Registry } from "./registry.js";
import { renamablePart } from "./renamable.js";
import { withoutStaleStamps } from "./stamps.js";

/** Below this a copy costs little. */
const MIN_FILES = 1000;

export async function shouldMount(
  { objects }: Repository,
  { baseCommit, scope }: ViewManifest,
): Promise<boolean> {
  return showsAtLeast(objects, new Scope(scope), await objects.treeOf(baseCommit), MIN_FILES);
}

export interface Mounts {
  /** Words that, run in the stage, mount the view and go on to the command that follows them. */
  words: string[];
  /** Where the view then is. */
  source: string;
  /** Provided directories that are mounted apart, and must still be put at their paths in the view. */
  provided: Provided[];
  /** What an earlier command in this workspace had, and is no longer there to be mounted. */
  lost: string[];
  hasLostSetup: boolean;
}

/** The layers under the workspace of one command. They last as long as the lease. */
export class MountedView {
  private readonly batch: ObjectBatch;
  private hasJustFilled = false;

  private constructor(
    private readonly repo: Repository,
    private readonly registry: Registry,
    private readonly lease: CacheLease,
    private readonly manifest: ViewManifest,
    private readonly scope: Scope,
    private readonly stack: Stack,
    /** This command's own layer, which holds the repository's objects and index. */
    private readonly own: string,
    private readonly content: Awaited<ReturnType<typeof writeGiven>>,
  ) {
    this.batch = treesOf(repo, stack.view);
  }

  /** It needs nothing that an earlier command left in the cache, so a workspace can be mounted again at any time. */
  static async open(
    repo: Repository,
    registry: Registry,
    lease: CacheLease,
    { record, manifest }: { record: WorkspaceRecord; manifest: ViewManifest },
  ): Promise<MountedView> {
    const { baseCommit } = manifest;
    const scope = new Scope(manifest.scope);
    const own = lease.lend();
    makeDirectory(own);
    let given: ReturnType<typeof writeGiven> | undefined;
    const onView = (projection: LayerRecord): void => {
      const terms = { batch: treesOf(repo, projection), projection, baseCommit, scope, record };
      given = writeGiven(repo, own, terms, { link: true });
      // Its failure is reported below, once the files are written.
      given.catch(() => undefined);
    };
    const shown = Layers.of(repo, lease, scope).show(await repo.objects.treeOf(baseCommit), { onView });
    const [stack, content] = await allFinished([shown, Promise.allSettled([shown]).then(() => given)]);
    await lease.trim();
    return new MountedView(repo, registry, lease, manifest, scope, stack, own, content);
  }

  get files(): number {
    return this.stack.view.files;
  }

  async hasDirectory(path: string): Promise<boolean> {
    return (await entryAt(this.batch, this.stack.view.tree, path))?.mode === DIRECTORY;
  }

  /** Fills the empty directory of `record`, once, and returns what the record must say of it. */
  async fill(
    record: WorkspaceRecord,
    additions: Additions,
    time: string,
    copiesWriteScope: boolean,
  ): Promise<NonNullable<WorkspaceRecord["upper"]>> {
    const { repo, manifest, scope, content } = this;
    const { view } = this.stack;
    const { baseCommit } = manifest;
    const part = copiesWriteScope
      ? await renamablePart(this.batch, view.tree, scope, locateIn(this.stack))
      : undefined;
    const [entries] = await allFinished([
      this.copy([...(part?.files.keys() ?? [])], record.path, part?.files),
      content &&
        writeOwnRepository(repo, join(record.path, ".git"), {
          projection: view,
          content,
          baseCommit,
          time,
          record,
        }),
    ]);
    this.registry.saveBaseline(record.viewId, encodeIndex(repo.objects.format, entries), entries);
    this.hasJustFilled = true;
    for (const path of scope.writePaths) makeDirectory(join(record.path, parentOf(path)));
    writeManifest(record.path, manifest);
    const copied = part?.directories ?? [];
    const { overlaid, toCopy } = divideProvided(repo, additions, copied);
    await writeAdditions(record.path, { ...additions, provided: toCopy });
    for (const { path } of overlaid) makeDirectory(join(record.path, path));
    const { layer, provided } = additions;
    return {
      copied,
      isRenamable: part !== undefined,
      overlaid,
      isProvided: provided.some((each) => !isFromSetup(additions, each)),
      ...(layer && { setup: layer.root }),
      bases: [baseCommit, ...(layer ? [layer.madeFrom] : [])],
    };
  }

  /**
   * Finishes this command's layer, and prepares the mounts in `stage`, with the caller's `others`. `shared` are the
   * paths outside that the command may write.
   */
  async mount(
    record: WorkspaceRecord,
    stage: string,
    shared: readonly string[],
    others: readonly Overlay[],
  ): Promise<Mounts> {
    const { repo, own, stack, lease } = this;
    const { copied = [], overlaid = [], bases = [], isProvided = false, setup } = record.upper ?? {};
    const isCopied = ({ path }: TreeFile): boolean => copied.some((directory) => isWithin(path, directory));
    const renewable = await filesToRenew(repo, stack, { isProvided, madeFrom: bases, shared });
    const stale = renewable.filter((file) => !isCopied(file));
    const renewed = lease.lend();
    makeDirectory(renewed);
    const entries = await this.copy(stale, renewed);
    // A file in a layer keeps those below it from showing through the workspace's directory of that name.
    for (const directory of copied) {
      makeDirectory(onDisk(renewed, parentOf(directory)));
      writeFileSync(onDisk(renewed, directory), "");
    }
    const copies = (this.registry.baseline(record.viewId) ?? []).filter(isCopied);
    this.writeIndex([...entries, ...(this.hasJustFilled ? copies : withoutStaleStamps(record.path, copies))]);

    const hasSetup = setup !== undefined && (await lease.holdAround("setups", setup));
    const isThere = ({ source }: Provided): boolean =>
      setup !== undefined && isInside(source, setup) ? hasSetup : !!lstat(source)?.isDirectory();
    const apart = await providedOverlays(lease, record, overlaid.filter(isThere), this.scope);
    const layers = [
      renewed,
      own,
      ...(hasSetup ? [setup] : []),
      ...stack.layers.map(({ directory }) => filesOf(directory)),
    ];
    return {
      // The kernel warns of an upper directory that lies in one which is in use, so the view comes last.
      words: stageOverlays(stage, [...others, ...apart, { name: MOUNT_POINT, layers, upper: record.path }]),
      source: join(stage, MOUNT_POINT),
      provided: apart.map(({ path, name }) => ({ path, source: join(stage, name) })),
      lost: overlaid.filter((each) => !isThere(each)).map(({ path }) => path),
      hasLostSetup: setup !== undefined && !hasSetup,
    };
  }

  private async copy(
    files: TreeFile[],
    directory: string,
    sizes?: Map<TreeFile, number>,
  ): Promise<IndexEntry[]> {
    if (files.length === 0) return [];
    const locate = locateIn(this.stack);
    const known = new Map(Array.from(sizes ?? [], ([{ path }, size]) => [path, size]));
    const { attributes } = this.stack.view;
    const { entries, foundDamage } = await writeFiles(
      this.repo,
      directory,
      { files, attributes },
      ({ path }) => {
        const from = locate(path);
        return { from, size: known.get(path) ?? lstat(from)?.size ?? 0 };
      },
    );
    if (foundDamage) for (const layer of this.stack.layers) this.lease.condemn(layer);
    return entries;
  }

  /** The cache's index, with the stamps of the `copies`, and the ids that filtered files have as they are checked out. */
  private writeIndex(copies: readonly IndexEntry[]): void {
    if (!this.content) return;
    const entries = new Map(copies.map((entry) => [entry.path, entry]));
    const locate = locateIn(this.stack);
    for (const file of this.content.unfiltered)
      entries.set(file.path, { ...file, stamp: entries.get(file.path)?.stamp ?? lstat(locate(file.path)) });
    makeDirectory(join(this.own, ".git"));
    writeStackIndex(this.repo.objects.format, this.stack.layers, entries, join(this.own, ".git", "index"));
  }
}
