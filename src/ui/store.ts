// Keeps the answers to the queries that pages show current. Nothing is read while no page is watching.
import { setTimeout as sleep } from "node:timers/promises";
import { getOrCreate } from "../base/collections.js";
import { AwbsError, toAwbsError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { limitError } from "../base/limits.js";
import type { Api } from "./api.js";
import { HEARTBEAT_MS, type Answer, type Updates, type Watched } from "./protocol.js";

const LOOK_EVERY_MS = 100;
const STAMP_LASTS_MS = 500;
const ERROR_LASTS_MS = 1500;
const KEPT_UNWATCHED_MS = 5000;
const MOST_WATCHED = 2000;
/** Where nothing is known to have changed, a slow query rests this many times as long as it took. */
const REST_FACTOR = 5;

interface Entry {
  read(): Promise<unknown>;
  lastsMs: number;
  watchedAt: number;
  reading?: Promise<void> | undefined;
  last?: { hash: string; answer: Answer; version: number; endedAt: number; tookMs: number };
}

export class Store {
  private readonly entries = new Map<string, Entry>();
  /** Rises whenever every answer may be out of date. */
  private version = 0;
  private stamp: string | undefined;
  private stampLastsUntil = 0;

  constructor(private readonly api: Api) {}

  outdate(): void {
    this.version++;
  }

  /** Resolves as soon as an answer differs from the page's, and at the latest after a heartbeat. */
  async watch(watched: Watched[], signal: AbortSignal): Promise<Updates> {
    if (watched.length > MOST_WATCHED)
      throw limitError("The number of queries", MOST_WATCHED, "Reload the page.");
    const began = performance.now();
    this.forgetUnwatched();
    const entries = watched.map((query) => this.entryOf(query));
    for (;;) {
      this.noticeChanges();
      const readings = entries.flatMap((entry) => this.refresh(entry) ?? []);
      const updates = entries.map(({ last, reading }, at) => {
        const { hash } = watched[at]!;
        // An answer from before the page asked is held back while it is being checked.
        const isDoubtful = hash === undefined && reading && last && last.endedAt < began;
        return last && last.hash !== hash && !isDoubtful ? { hash: last.hash, answer: last.answer } : null;
      });
      if (updates.some(Boolean) || signal.aborted || performance.now() - began > HEARTBEAT_MS)
        return { updates };
      await Promise.race([sleep(LOOK_EVERY_MS), ...readings]);
    }
  }

  private entryOf({ name, options }: Watched): Entry {
    if (!Object.hasOwn(this.api.queries, name))
      throw new AwbsError("E_NOT_FOUND", "There is no such query.", "Reload the page.");
    const { read, lastsMs } = this.api.queries[name];
    const entry = getOrCreate(this.entries, JSON.stringify([name, options]), () => ({
      read: async () => read(options as never),
      lastsMs: Math.max(lastsMs, LOOK_EVERY_MS),
      watchedAt: 0,
    }));
    entry.watchedAt = performance.now();
    return entry;
  }

  private forgetUnwatched(): void {
    for (const [key, { watchedAt }] of this.entries)
      if (performance.now() - watchedAt > KEPT_UNWATCHED_MS) this.entries.delete(key);
  }

  private noticeChanges(): void {
    if (performance.now() < this.stampLastsUntil) return;
    this.stampLastsUntil = Infinity;
    void this.api.stamp().then((stamp) => {
      if (stamp !== (this.stamp ?? stamp)) this.outdate();
      this.stamp = stamp;
      this.stampLastsUntil = performance.now() + STAMP_LASTS_MS;
    });
  }

  private isCurrent({ last, lastsMs }: Entry): boolean {
    if (last?.version !== this.version) return false;
    const lasts = last.answer.error ? Math.min(lastsMs, ERROR_LASTS_MS) : lastsMs;
    return performance.now() - last.endedAt < Math.max(lasts, REST_FACTOR * last.tookMs);
  }

  /** The reading that is under way, if the entry needs one. */
  private refresh(entry: Entry): Promise<void> | undefined {
    if (entry.reading || this.isCurrent(entry)) return entry.reading;
    const [version, began] = [this.version, performance.now()];
    return (entry.reading = entry
      .read()
      .then(
        (result): Answer => ({ result }),
        (error: unknown): Answer => ({ error: toAwbsError(error).toJSON() }),
      )
      .then((answer) => {
        const endedAt = performance.now();
        entry.last = {
          hash: sha256(JSON.stringify(answer)),
          answer,
          version,
          endedAt,
          tookMs: endedAt - began,
        };
        entry.reading = undefined;
      }));
  }
}
