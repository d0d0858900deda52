// One command's use of the cache. A lease keeps entries there. Whoever takes a lease or drops an entry holds the
// write lock, so no entry goes between being chosen and being leased.
import { randomUUID } from "node:crypto";
import { renameSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwbsError } from "../base/errors.js";
import { FORMAT_VERSION, type CacheRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import {
  directoryIdentity,
  ifPresent,
  isInside,
  lstat,
  makeDirectory,
  remove,
  replaceFile,
} from "../system/files.js";
import { startBeating, stopBeating } from "../system/heartbeat.js";
import { removeInBackground } from "../system/leavings.js";
import { bootId, pidOf } from "../system/process-identity.js";
import { scratchPath } from "../system/scratch.js";
import { tidyUp } from "../system/tidy.js";
import { ifAllowed, removeOwnTree } from "../system/trash.js";
import {
  ENTRY_RECORD,
  filterKey,
  lastUsedFirst,
  leasedLines,
  leasesOf,
  measure,
  readCacheEntry,
  shelfOf,
  surplusOf,
  withdraw,
  type CacheEntry,
  type Measure,
  type Shelf,
} from "./cache-shelves.js";

/** After this long a command stops waiting for another that makes what it needs, and makes it too. */
const PATIENCE_MS = { layers: 10 * 60_000, setups: 60 * 60_000 };
const LOOK_AGAIN_MS = 50;
const TRIM_EVERY_MS = 60_000;
const SURVIVED = "survived";

type Leasable = keyof typeof PATIENCE_MS;

export const filesOf = (entry: string): string => join(entry, "files");

export async function withLease<T>(repo: Repository, work: (lease: CacheLease) => Promise<T>): Promise<T> {
  const lease = new CacheLease(repo);
  try {
    return await work(lease);
  } finally {
    lease.release();
  }
}

export class CacheLease {
  private readonly file: string;
  private readonly held = new Map<string, string[]>();
  private scratch: string | undefined;

  constructor(private readonly repo: Repository) {
    this.file = scratchPath(leasesOf(repo));
    startBeating(this.file);
  }

  /** Leases the whole entries whose series is `wanted`, in place of what it held there. The last used comes first. */
  async take(shelf: Leasable, wanted: (series: string) => boolean): Promise<CacheEntry[]> {
    const { repo } = this;
    const prefix = `${filterKey(repo.config)}-`;
    const found = await repo.writeLock.hold(async () => {
      const names = lastUsedFirst(repo, shelf).filter((name) => name.startsWith(prefix));
      const all = names.flatMap((name) => readCacheEntry(repo, shelf, name) ?? []);
      const needed = new Set(
        all.flatMap(({ name, series, below }) => (wanted(series) ? [name, ...below] : [])),
      );
      this.note(shelf, [...needed]);
      return all.filter(({ name }) => needed.has(name));
    });
    const whole = new Set(found.filter((entry) => this.isWhole(shelf, entry)).map(({ name }) => name));
    return found.filter(({ name, below }) => [name, ...below].every((each) => whole.has(each)));
  }

  /** Keeps `entry`, which was taken, with those below it, and lets the others on its shelf go. */
  use(shelf: Leasable, { name, below, directory }: CacheEntry): void {
    this.note(shelf, [name, ...below]);
    ifAllowed(() => utimesSync(directory, new Date(), new Date()));
  }

  /** Moves the finished directory `draft` into the cache, and uses it. `size` spares measuring it. */
  async add(
    shelf: Leasable,
    draft: string,
    { series, below, size }: Pick<CacheRecord, "series" | "below"> & { size?: Measure },
  ): Promise<CacheEntry> {
    const { repo } = this;
    const name = `${filterKey(repo.config)}-${randomUUID()}`;
    makeDirectory(shelfOf(repo, shelf));
    const record: CacheRecord = {
      formatVersion: FORMAT_VERSION,
      series,
      below,
      ...(size ?? measure(draft)),
      boot: bootId(),
      shelf: directoryIdentity(shelfOf(repo, shelf))!,
    };
    writeFileSync(join(draft, ENTRY_RECORD), JSON.stringify(record));
    const entry = { ...record, name, directory: join(shelfOf(repo, shelf), name) };
    await repo.writeLock.hold(async () => {
      renameSync(draft, entry.directory);
      this.use(shelf, entry);
      this.drop(surplusOf(repo, shelf));
    });
    return entry;
  }

  /** Runs `work` when no other command is at work on `key`, so that commands which start together build once. */
  async alone<T>(shelf: Leasable, key: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const { repo } = this;
    const claim = `building ${shelf}`;
    for (const deadline = performance.now() + PATIENCE_MS[shelf]; ; await sleep(LOOK_AGAIN_MS)) {
      if (signal?.aborted)
        throw new AwbsError("E_LOCKED", "The wait for another command was stopped.", "Run it again.");
      const otherBuilder = (): string | undefined =>
        performance.now() < deadline ? leasedLines(repo).get(`${claim}/${key}`) : undefined;
      const other =
        otherBuilder() ?? (await repo.writeLock.hold(async () => otherBuilder() ?? this.note(claim, [key])));
      if (!other) break;
      repo.onProgress({ task: `Waiting for process ${pidOf(other)}, which prepares the same files` });
    }
    try {
      return await work();
    } finally {
      this.note(claim, []);
    }
  }

  /** The leased entry of `key`. Where there is none, `make` fills a new directory. If it throws, nothing is kept. */
  async once(
    shelf: Leasable,
    key: string,
    make: (draft: string) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<CacheEntry> {
    const find = async (): Promise<CacheEntry | undefined> => {
      const [entry] = await this.take(shelf, (series) => series === key);
      if (entry) this.use(shelf, entry);
      return entry;
    };
    const build = (): Promise<CacheEntry> =>
      this.repo.withScratch(async (draft) => {
        makeDirectory(draft);
        await make(draft);
        return this.add(shelf, draft, { series: key, below: [] });
      });
    return (await find()) ?? this.alone(shelf, key, async () => (await find()) ?? build(), signal);
  }

  /** Leases the entry that holds `path`. False if that is gone. */
  async holdAround(shelf: Leasable, path: string): Promise<boolean> {
    const entry = (await this.take(shelf, () => true)).find(({ directory }) => isInside(path, directory));
    if (entry) this.use(shelf, entry);
    else this.note(shelf, []);
    return entry !== undefined;
  }

  /** Forgets an entry that turned out to be damaged. It goes when nothing uses it any more. */
  condemn({ directory }: CacheEntry): void {
    remove(join(directory, ENTRY_RECORD));
  }

  /** A free path on the file system of the cache. What is made there lasts as long as the lease. */
  lend(): string {
    if (this.scratch === undefined) {
      this.scratch = scratchPath(join(this.repo.localDirectory, "tmp"));
      makeDirectory(this.scratch);
      startBeating(this.scratch);
    }
    return join(this.scratch, randomUUID());
  }

  release(): void {
    const { scratch } = this;
    if (scratch !== undefined) {
      stopBeating(scratch);
      tidyUp(
        () =>
          removeInBackground(this.repo.localDirectory, scratch, { hasCompany: true }) ||
          removeOwnTree(scratch),
      );
    }
    stopBeating(this.file);
    tidyUp(() => remove(this.file));
  }

  /** Brings the shelves that are filled without a lease within their bounds, from time to time. */
  async trim(): Promise<void> {
    const { repo } = this;
    const stamp = join(repo.userDirectory("cache"), "trimmed");
    if (Math.abs(Date.now() - (lstat(stamp)?.mtimeMs ?? 0)) < TRIM_EVERY_MS) return;
    replaceFile(stamp, "");
    const surplus = [...surplusOf(repo, "objects"), ...surplusOf(repo, "demand")];
    if (surplus.length > 0) await repo.writeLock.hold(async () => this.drop(surplus));
  }

  private drop(paths: readonly string[]): void {
    if (paths.length > 0) withdraw(this.repo, paths, this.lend());
  }

  private note(heading: string, names: string[]): undefined {
    this.held.set(heading, names);
    const lines = [...this.held].flatMap(([each, held]) => held.map((name) => `${each}/${name}`));
    // Others read it without the lock, so it is replaced in one step.
    writeFileSync(`${this.file}.new`, lines.join("\n"));
    renameSync(`${this.file}.new`, this.file);
  }

  /**
   * Entries are not synced to disk. A file system notes a file's size only once its content is there, so after a
   * reboot the sizes tell whether all was written. A copy of the cache has other file times, and does not count.
   */
  private isWhole(shelf: Shelf, entry: CacheEntry): boolean {
    const { directory } = entry;
    if (entry.shelf !== directoryIdentity(shelfOf(this.repo, shelf))) return false;
    if (entry.boot === bootId() || lstat(join(directory, SURVIVED))) return true;
    const { files, bytes } = measure(directory);
    const recordBytes = lstat(join(directory, ENTRY_RECORD))?.size ?? 0;
    if (files !== entry.files + 1 || bytes !== entry.bytes + recordBytes) {
      // Another command may have just added its note to the same entry.
      if (lstat(join(directory, SURVIVED))) return true;
      this.condemn(entry);
      return false;
    }
    const { atime, mtime } = lstat(directory)!;
    ifPresent(() => writeFileSync(join(directory, SURVIVED), ""));
    utimesSync(directory, atime, mtime);
    return true;
  }
}
