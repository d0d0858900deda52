import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { ifPresent, lstat, readText, syncToDisk } from "../system/files.js";
import { CatFile } from "./cat-file.js";
import { HelperProcess } from "./helper-process.js";
import { lockedError, type Git } from "./run.js";
import type { WriteSession } from "./write-lock.js";

const VANISHED_TABLE_RETRIES = 5;
/** `git update-ref` grows by a few kB with each update, so it is replaced after this many. */
const UPDATES_PER_PROCESS = 500;

export interface RefUpdate {
  ref: string;
  /** What the ref must hold now; null when it must not exist. */
  from: string | null;
  /** Null deletes it. */
  to: string | null;
}

export const isRefRace = (error: unknown): boolean =>
  error instanceof AwbsError &&
  /but expected|reference already exists|unable to resolve reference/.test(error.message);

export class Refs {
  private readonly process: HelperProcess;
  private reader: CatFile;
  /** Which version of `packed-refs` the running `cat-file` and `update-ref` may each hold in memory. */
  private readonly seen: { reader: string; process: string };
  private syncedTables: string[] = [];
  private received = "";
  private waiting: { reply: string; resolve(): void; reject(error: AwbsError): void } | undefined;

  constructor(
    private readonly git: Git,
    private readonly catFile: CatFile,
    private readonly commonDir: string,
    private readonly reftable: boolean,
    private readonly zero: string,
  ) {
    this.reader = catFile;
    this.seen = { reader: this.packedVersion(), process: this.packedVersion() };
    this.process = new HelperProcess(git, ["update-ref", "-m", "git-awbs", "--no-deref", "--stdin", "-z"], {
      output: (chunk) => {
        this.received += chunk.toString();
        if (this.waiting && this.received.endsWith(this.waiting.reply)) this.waiting.resolve();
      },
      ended: (error) => this.waiting?.reject(this.explain(error)),
    });
  }

  async read(ref: string): Promise<string | null> {
    if (this.packedChangedFor("reader")) {
      void this.closeReader();
      this.reader = new CatFile(this.git);
    }
    return (await this.reader.request(ref))?.oid ?? null;
  }

  /** The refs under any of `prefixes`, with their values. */
  async list(...prefixes: string[]): Promise<Map<string, string>> {
    const args = ["for-each-ref", "--format=%(refname) %(objectname)", ...prefixes];
    const lines = await this.git.lines(args, { env: { GIT_REF_PARANOIA: "1" } });
    return new Map(lines.map((line) => line.split(" ") as [string, string]));
  }

  /**
   * Makes all of `updates` or none. `whileLocked` runs once they are certain to succeed, and its failure
   * calls them off.
   */
  async update(
    session: WriteSession,
    updates: readonly RefUpdate[],
    whileLocked?: () => Promise<void>,
  ): Promise<void> {
    const needed = updates.filter(({ from, to }) => from !== to);
    if (needed.length === 0) return whileLocked?.();
    const commands = needed.map(
      ({ ref, from, to }) => `update ${ref}\0${to ?? this.zero}\0${from ?? this.zero}\0`,
    );
    const start = `start\0${commands.join("")}`;
    await session.step(this.locksFor(needed), async () => {
      if (this.packedChangedFor("process")) await this.process.close();
      this.process.retireAfter(UPDATES_PER_PROCESS);
      if (!whileLocked) return this.commit(start, needed);
      await this.exchange(`${start}prepare\0`, "prepare");
      try {
        await whileLocked();
      } catch (error) {
        await this.exchange("abort\0", "abort");
        throw error;
      }
      return this.commit("", needed);
    });
    if (this.reftable) this.syncTables();
  }

  /** Git syncs a ref's content but not the rename that publishes it. A gc may have packed the ref since. */
  makeDurable(ref: string): void {
    if (!this.reftable) ifPresent(() => syncToDisk(join(this.commonDir, ref, "..")));
  }

  warm(): void {
    this.process.warm();
  }

  async close(): Promise<void> {
    await Promise.all([this.process.close(), this.closeReader()]);
  }

  /** On reftable, Git also reports as a failed transaction the failure of the compaction that follows one. */
  private async commit(start: string, updates: readonly RefUpdate[]): Promise<void> {
    try {
      await this.exchange(`${start}commit\0`, "commit");
    } catch (error) {
      if (!this.reftable || isRefRace(error)) throw error;
      for (const { ref, to } of updates) if ((await this.read(ref)) !== to) throw error;
    }
  }

  /**
   * Git writes a table's footer after it has synced the table, and without that footer no ref can be read. Any
   * update may compact older tables into its own, so each must be followed by this.
   */
  private syncTables(): void {
    const directory = join(this.commonDir, "reftable");
    const tables = readText(join(directory, "tables.list"))?.match(/.+/g) ?? [];
    for (const table of tables)
      if (!this.syncedTables.includes(table)) ifPresent(() => syncToDisk(join(directory, table)));
    syncToDisk(directory);
    this.syncedTables = tables;
  }

  private async closeReader(): Promise<void> {
    if (this.reader !== this.catFile) await this.reader.close();
  }

  /**
   * A running Git keeps `packed-refs` in memory, and misses a rewrite within the same second that keeps the size
   * and reuses the inode. It would then serve, and compare with, old values, so it is replaced.
   */
  private packedChangedFor(user: "reader" | "process"): boolean {
    const before = this.seen[user];
    this.seen[user] = this.packedVersion();
    return this.seen[user] !== before;
  }

  private packedVersion(): string {
    const stats = lstat(join(this.commonDir, "packed-refs"));
    return `${stats?.ino} ${stats?.ctimeMs}`;
  }

  private locksFor(updates: readonly RefUpdate[]): string[] {
    if (this.reftable) return ["reftable/*.lock"];
    const locks = updates.map(({ ref }) => `${ref}.lock`);
    if (updates.some(({ to }) => to === null)) locks.push("packed-refs.lock", "packed-refs.new");
    // Moving the current branch also writes the log of HEAD.
    if (updates.some(({ ref }) => ref.startsWith("refs/heads/"))) locks.push("HEAD.lock");
    return locks;
  }

  private explain(error: AwbsError): AwbsError {
    const tableLocked = this.reftable && /cannot lock references|data is locked/.test(error.message);
    return tableLocked ? lockedError(join(this.commonDir, "reftable", "tables.list.lock")) : error;
  }

  /** Git gives a transaction up, with nothing changed, if a gc replaces a reftable just as it opens it. */
  private async exchange(request: string, last: string): Promise<void> {
    for (let retries = VANISHED_TABLE_RETRIES; ; retries--) {
      try {
        return await this.exchangeOnce(request, last);
      } catch (error) {
        if (retries === 0 || !/transaction prepare: file does not exist/.test(String(error))) throw error;
      }
    }
  }

  private async exchangeOnce(request: string, last: string): Promise<void> {
    try {
      await new Promise<void>((resolve, reject) => {
        this.received = "";
        this.waiting = { reply: `${last}: ok\n`, resolve, reject };
        this.process.send(request);
      });
    } finally {
      this.waiting = undefined;
      this.process.idle();
    }
  }
}
