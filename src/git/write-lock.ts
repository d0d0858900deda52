// One writer at a time. The lock is a single file that passes from owner to owner by rename: "free" to a
// writer's name and back, or from a dead writer's name to its heir's. Only one rename can win, and the
// file's content is the journal.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Turns } from "../base/collections.js";
import { AwbsError, hasCode, succeeds } from "../base/errors.js";
import type { ProgressListener } from "../base/progress.js";
import type { Journal } from "../format/types.js";
import { ifPresent, listDirectory, lstat, makeDirectory, remove } from "../system/files.js";
import { isDead } from "../system/heartbeat.js";
import { pidOf, processName } from "../system/process-identity.js";
import { ownerOf, scratchPath } from "../system/scratch.js";
import { share } from "../system/sharing.js";
import { parseJournal, removeLocksOfDeadWriter } from "./journal.js";

const FREE = "free";
const HEARTBEAT_MS = 100;
/** A writer may have lived, and its Git taken locks, this long after its last heartbeat. */
const AFTERLIFE_MS = 400;
/** A writer on another machine counts as dead after this much silence. */
const SILENCE_MS = 30_000;
const WAIT_MS = 10 * 60_000;
const RELEASE_RETRY_MS = 1000;

export class WriteSession {
  private readonly descriptor: number;

  constructor(
    file: string,
    readonly journal: Journal,
  ) {
    this.descriptor = fs.openSync(file, "a");
  }

  /** Notes work that must be finished even if this process dies; an undefined field notes that it is done. */
  note(fields: Omit<Journal, "steps">): void {
    Object.assign(this.journal, fields);
    this.write();
  }

  /** Runs Git work that may create `locks`. */
  async step<T>(locks: string[], work: () => Promise<T>): Promise<T> {
    this.journal.steps.push({ startedAt: Date.now(), locks });
    try {
      this.write();
      fs.fdatasyncSync(this.descriptor);
      return await work();
    } finally {
      this.journal.steps.pop();
    }
  }

  /** Shows that this writer lives. Only a file's owner may set its times, and in a shared repository that is another user. */
  touch(): void {
    fs.ftruncateSync(this.descriptor, fs.fstatSync(this.descriptor).size);
  }

  /** Leaves only what the next writer has to finish. */
  finish(): void {
    succeeds(() =>
      this.journal.mirrors || this.journal.checkout ? this.write() : fs.ftruncateSync(this.descriptor),
    );
    fs.closeSync(this.descriptor);
  }

  private write(): void {
    fs.writeSync(this.descriptor, `\n${JSON.stringify(this.journal)}`);
  }
}

export class WriteLock {
  private readonly turns = new Turns();
  private readonly id = randomUUID();
  private readonly directory: string;

  constructor(
    private readonly commonDir: string,
    private readonly localDirectory: string,
    private readonly onProgress: ProgressListener,
  ) {
    this.directory = join(localDirectory, "journal");
  }

  /** Not re-entrant: `work` passes its session on instead of asking again. */
  hold<T>(work: (session: WriteSession) => Promise<T>): Promise<T> {
    return this.turns.take(async () => {
      const token = join(this.directory, `${processName()}.${this.id}`);
      const diedAt = await this.acquire(token);
      try {
        return await this.withSession(token, diedAt, work);
      } finally {
        this.release(token);
      }
    });
  }

  private async withSession<T>(
    token: string,
    diedAt: number | undefined,
    work: (session: WriteSession) => Promise<T>,
  ): Promise<T> {
    const session = new WriteSession(token, this.inherit(fs.readFileSync(token, "utf8"), diedAt));
    const beat = (): boolean => succeeds(() => session.touch());
    const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    try {
      beat();
      return await work(session);
    } finally {
      clearInterval(heartbeat);
      session.finish();
    }
  }

  private release(token: string): void {
    if (succeeds(() => ifPresent(() => fs.renameSync(token, join(this.directory, FREE))))) return;
    setTimeout(() => void this.turns.take(async () => this.release(token)), RELEASE_RETRY_MS).unref();
  }

  private inherit(text: string, diedAt: number | undefined): Journal {
    const journal = parseJournal(text);
    if (diedAt !== undefined) {
      removeLocksOfDeadWriter(this.commonDir, journal, diedAt);
      if (journal.checkout?.startedAt) journal.checkout.diedAt ??= diedAt;
    }
    return { ...journal, steps: [] };
  }

  /** Returns the latest time at which the last owner can have acted, if it died holding the lock. */
  private async acquire(token: string): Promise<number | undefined> {
    const take = (owner: string): boolean =>
      ifPresent(() => (fs.renameSync(join(this.directory, owner), token), true)) ?? false;
    // A rename keeps the file's time. If that were old, a process in another container would take the new owner for dead.
    succeeds(() => fs.utimesSync(join(this.directory, FREE), new Date(), new Date()));
    for (const started = performance.now(); !take(FREE);) {
      const [owner] = listDirectory(this.directory);
      if (owner === basename(token)) break;
      if (owner === undefined) this.createToken();
      if (owner === undefined || owner === FREE) continue;
      const lastBeat = lstat(join(this.directory, owner))?.mtimeMs;
      if (lastBeat === undefined) continue;
      if (isDead(ownerOf(owner), join(this.directory, owner), SILENCE_MS)) {
        // The dead owner's Git process may go on for a moment longer.
        await sleep(Math.max(0, Math.min(HEARTBEAT_MS, lastBeat + HEARTBEAT_MS - Date.now())));
        if (take(owner)) return lastBeat + AFTERLIFE_MS;
      } else await this.waitFor(owner, performance.now() - started);
    }
    return undefined;
  }

  private async waitFor(owner: string, waited: number): Promise<void> {
    if (waited > WAIT_MS) {
      throw new AwbsError(
        "E_LOCKED",
        `Process ${pidOf(owner)} is still writing to this database (${join(this.directory, owner)}).`,
        "Wait for it or stop it, then run the command again.",
      );
    }
    this.onProgress({ task: `Waiting for process ${pidOf(owner)}` });
    await sleep(2 + Math.random() * Math.min(40, waited / 4));
  }

  /** A directory can be renamed only over an empty one, so there is never a second token. */
  private createToken(): void {
    const draft = scratchPath(join(this.localDirectory, "tmp"));
    try {
      makeDirectory(draft);
      fs.writeFileSync(join(draft, FREE), "");
      share(join(draft, FREE));
      fs.renameSync(draft, this.directory);
    } catch (error) {
      remove(draft);
      if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    }
  }
}
