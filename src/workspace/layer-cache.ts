// The directories that views are mounted on. A layer never changes once it is here, and a lease keeps it here.
// Whoever takes a lease or evicts holds the write lock, so no layer goes between being chosen and being leased.
import { randomUUID } from "node:crypto";
import { renameSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwbsError } from "../base/errors.js";
import { readRecordFile } from "../format/record-file.js";
import type { LayerRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { directoryIdentity, listDirectory, lstat, makeDirectory, readText, remove } from "../system/files.js";
import { processState } from "../system/process-identity.js";
import { scratchPath } from "../system/scratch.js";
import { bootId } from "./overlay.js";

const MAX_FAMILIES = 16;
const MAX_BYTES = 8 * 1024 ** 3;
const RECORD = "layer.json";
const BUILDING = "building ";

export interface Layer extends LayerRecord {
  name: string;
  /** The directory that is mounted. */
  root: string;
}

export const layerRoot = (directory: string): string => join(directory, "files");

/** One command's hold on the cache. */
export class LayerLease {
  private readonly layers: string;
  private readonly leases: string;
  private readonly file: string;

  constructor(private readonly repo: Repository) {
    this.layers = join(repo.localDirectory, "cache", "layers");
    this.leases = join(repo.localDirectory, "leases");
    makeDirectory(this.layers);
    this.file = scratchPath(this.leases);
  }

  /** Layers are not synced to disk and their file times matter, so they serve until a reboot, and not as copies. */
  get epoch(): unknown {
    return [bootId(), directoryIdentity(this.layers)];
  }

  /** The newest stack of the family, topmost first. With none, this waits for a command that is making one. */
  async take(family: string): Promise<Layer[]> {
    for (; ; await sleep(50)) {
      const stack = await this.repo.writeLock.hold(async () => {
        const found = this.newestStacks().get(family);
        if (found) return this.hold(found);
        if (this.held().has(BUILDING + family)) return undefined;
        writeFileSync(this.file, BUILDING + family);
        return [];
      });
      if (stack) return stack;
    }
  }

  /** Moves the finished `draft` into the cache, and leases it with the layers `below`. */
  add(draft: string, record: LayerRecord, below: readonly Layer[]): Promise<Layer[]> {
    const name = randomUUID();
    writeFileSync(join(draft, RECORD), JSON.stringify(record));
    return this.repo.withScratch((doomed) =>
      this.repo.writeLock.hold(async () => {
        renameSync(draft, join(this.layers, name));
        const stack = this.hold([{ ...record, name, root: layerRoot(join(this.layers, name)) }, ...below]);
        this.evict(doomed);
        return stack;
      }),
    );
  }

  release(): void {
    remove(this.file);
  }

  private hold(stack: Layer[]): Layer[] {
    writeFileSync(this.file, stack.map(({ name }) => name).join("\n"));
    utimesSync(join(this.layers, stack[0]!.name), new Date(), new Date());
    return stack;
  }

  private held(): Set<string> {
    const live = listDirectory(this.leases).filter((name) => processState(name.split(".")[0]!) !== "gone");
    return new Set(live.flatMap((name) => readText(join(this.leases, name))?.split("\n") ?? []));
  }

  /** For each family its last used stack that is whole, the most recent first. */
  private newestStacks(): Map<string, Layer[]> {
    const used = (name: string): number => lstat(join(this.layers, name))?.mtimeMs ?? 0;
    const names = listDirectory(this.layers).map((name) => [name, used(name)] as const);
    const all = new Map(names.sort((a, b) => b[1] - a[1]).map(([name]) => [name, this.read(name)]));
    const stacks = new Map<string, Layer[]>();
    for (const top of all.values()) {
      if (!top || stacks.has(top.family)) continue;
      const stack = [top, ...top.below.map((name) => all.get(name))];
      if (stack.every((layer) => layer !== undefined)) stacks.set(top.family, stack);
    }
    return stacks;
  }

  private read(name: string): Layer | undefined {
    const directory = join(this.layers, name);
    try {
      const record = readRecordFile("LayerRecord", join(directory, RECORD), "");
      return record && { ...record, name, root: layerRoot(directory) };
    } catch (error) {
      if (error instanceof AwbsError) return undefined;
      throw error;
    }
  }

  /** The stack in use stays whatever its size, so the cache may hold one view that is larger than its bound. */
  private evict(doomed: string): void {
    const kept = this.held();
    let bytes = 0;
    for (const stack of [...this.newestStacks().values()].slice(0, MAX_FAMILIES)) {
      bytes += stack.reduce((sum, layer) => sum + layer.bytes, 0);
      if (bytes <= MAX_BYTES) for (const { name } of stack) kept.add(name);
    }
    for (const name of listDirectory(this.layers).filter((each) => !kept.has(each))) {
      makeDirectory(doomed);
      renameSync(join(this.layers, name), join(doomed, name));
    }
  }
}
