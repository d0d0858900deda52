// The cached files of views. A stack of layers shows exactly one view. A view of another commit or another scope is
// one more layer on the closest stack, so all of them share the files that they have in common.
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { hashJson } from "../base/hash.js";
import { readRecordFile } from "../format/record-file.js";
import type { LayerRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { attributeTexts } from "../git/user-rules.js";
import type { Scope } from "../scope/scope.js";
import type { CacheLease } from "./cache-lease.js";
import type { CacheEntry } from "./cache-shelves.js";
import {
  changesOver,
  describeLater,
  describeProjection,
  selectionOf,
  treesOf,
  unlessPruned,
} from "./layer-plan.js";
import { LAYER_RECORD, writeLayer } from "./layer-writing.js";
import { project } from "./projection.js";

/** Each layer slows the look-up of a name. */
const MAX_LAYERS = 16;
/** A view that cannot go on its own stack goes on one of at most this many layers, which leaves it room to grow. */
const MAX_FOUNDATION = 6;
const FEW_FILES = 200;
/** Hiding a file of the stack below costs this share of writing one. */
const COST_OF_HIDING = 0.02;
const CONVERSION_SETTINGS = /^(core\.(autocrlf|eol|symlinks)|attr\.tree|lfs\.fetch.*)$/;

export interface Stack {
  /** Topmost first. */
  layers: CacheEntry[];
  view: LayerRecord;
}

interface Showing {
  /** The view, if the caller has worked it out already. */
  described?: LayerRecord;
  onView?: ((view: LayerRecord) => void) | undefined;
}

/** The layers of one scope, and of all the scopes that it can share files with. */
export class Layers {
  private constructor(
    private readonly repo: Repository,
    private readonly lease: CacheLease,
    private readonly scope: Scope,
    /** Equal wherever the same object gives the same file. */
    private readonly family: string,
    readonly series: string,
  ) {}

  static of(repo: Repository, lease: CacheLease, scope: Scope): Layers {
    const family = hashJson([
      repo.config.matching(CONVERSION_SETTINGS),
      attributeTexts(repo),
      repo.env.GIT_LFS_SKIP_SMUDGE ?? "",
      process.umask(),
      process.getuid?.() ?? null,
    ]).slice(0, 16);
    return new Layers(repo, lease, scope, family, `${family}-${selectionOf(scope.rules)}`);
  }

  /**
   * The leased stack that shows the view of `baseTree`. What the cache lacks of it is written. `onView` is called once,
   * as soon as it is known what the view holds, so that other work can go on meanwhile.
   */
  async show(baseTree: string, { described, onView }: Showing = {}): Promise<Stack> {
    const announce = (view: LayerRecord): void => {
      onView?.(view);
      onView = undefined;
    };
    const ready = (stack: Stack): Stack => (announce(stack.view), stack);
    const latest = await this.latest();
    if (latest?.view.baseTree === baseTree) return ready(latest);
    const later = described ?? (await this.describeAfter(latest, baseTree));
    if (later && latest && latest.layers.length < MAX_LAYERS) {
      announce(later);
      const stack = await unlessPruned(this.addLayer(latest, later));
      if (stack) return stack;
    }
    return this.lease.alone("layers", this.family, async () => {
      const made = await this.latest();
      if (made?.view.baseTree === baseTree) return ready(made);
      const view = later ?? (await this.describeAnew(baseTree));
      announce(view);
      return this.addLayer(await this.closest(view), view);
    });
  }

  /** What the view of `baseTree` holds, worked out from the `latest` stack where that can be done. Nothing is written. */
  async describe(baseTree: string, latest: Stack | undefined): Promise<LayerRecord> {
    return (await this.describeAfter(latest, baseTree)) ?? this.describeAnew(baseTree);
  }

  /** The leased stack that this scope used last. */
  async latest(): Promise<Stack | undefined> {
    const entries = await this.lease.take("layers", (series) => series === this.series);
    for (const entry of entries.filter(({ series }) => series === this.series)) {
      const stack = stackOn(entry, entries);
      if (!stack) continue;
      this.lease.use("layers", entry);
      return stack;
    }
    return undefined;
  }

  /** The leased stack of any scope on which `view` costs least, if one saves anything. */
  async closest(view: LayerRecord): Promise<Stack | undefined> {
    const entries = await this.lease.take("layers", (series) => series.startsWith(this.family));
    let best: Stack | undefined;
    let least = view.files;
    // A layer that adds little is no better a foundation than the one below it.
    const foundations = entries.filter(
      ({ below, files }) =>
        below.length < MAX_FOUNDATION && (below.length === 0 || files > Math.max(FEW_FILES, view.files / 20)),
    );
    for (const stack of foundations.flatMap((entry) => stackOn(entry, entries) ?? [])) {
      const batch = treesOf(this.repo, stack.view, view);
      const changes = await unlessPruned(changesOver(batch, stack.view, view, this.scope));
      const missing = changes?.filter(({ after }) => after).length ?? Infinity;
      const cost = missing + (stack.view.files - view.files + missing) * COST_OF_HIDING;
      if (cost < least) [best, least] = [stack, cost];
    }
    if (best) this.lease.use("layers", best.layers[0]!);
    return best;
  }

  private async describeAfter(stack: Stack | undefined, baseTree: string): Promise<LayerRecord | undefined> {
    return stack && unlessPruned(describeLater(this.repo, stack.view, baseTree, this.scope));
  }

  private async describeAnew(baseTree: string): Promise<LayerRecord> {
    const batch = this.repo.objects.batch();
    return describeProjection(batch, baseTree, await project(batch, baseTree, this.scope));
  }

  private addLayer(below: Stack | undefined, view: LayerRecord): Promise<Stack> {
    const { repo, lease, series } = this;
    const layers = below?.layers ?? [];
    return repo.withScratch(async (draft) => {
      const batch = treesOf(repo, view, ...(below ? [below.view] : []));
      const changes = await changesOver(batch, below?.view, view);
      const size = await writeLayer(repo, draft, batch, view, changes, layers);
      const top = await lease.add("layers", draft, { series, below: layers.map(({ name }) => name), size });
      return { layers: [top, ...layers], view };
    });
  }
}

/** Undefined when a power loss has cut its description or its index short. */
function stackOn(top: CacheEntry, entries: readonly CacheEntry[]): Stack | undefined {
  try {
    const view = readRecordFile("LayerRecord", join(top.directory, LAYER_RECORD), "");
    const below = top.below.map((name) => entries.find((entry) => entry.name === name)!);
    return view && { layers: [top, ...below], view };
  } catch (error) {
    if (error instanceof AwbsError) return undefined;
    throw error;
  }
}
