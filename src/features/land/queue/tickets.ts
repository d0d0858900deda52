// The landing queue is a directory with one ticket for each call that waits. A ticket is a directory too: its owner
// puts the requests there, and whoever deals with one puts the answer beside them.
import { randomUUID } from "node:crypto";
import { watch, type FSWatcher } from "node:fs";
import { join } from "node:path";
import { AwbsError, hasCode, toAwbsError } from "../../../base/errors.js";
import type { Context } from "../../../context/context.js";
import { readRecordFile } from "../../../format/record-file.js";
import type {
  AuthorityRequest,
  QueueAnswer,
  QueueReport,
  QueueTicket,
  Schemas,
} from "../../../format/types.js";
import { runtimesOf } from "../../../sandbox/runtimes.js";
import { listDirectory, lstat, readText, remove, replaceFile } from "../../../system/files.js";
import { isDead, startBeating, stopBeating } from "../../../system/heartbeat.js";
import { pidOf, processName } from "../../../system/process-identity.js";
import { sealOf } from "../../prospects/seal.js";

/** A process that is stopped, as by Ctrl-Z, loses its turn after this long. It keeps its ticket. */
const SILENCE_MS = 15_000;

/** Watching is not enough: it reports neither a process that dies nor a write by another machine. */
const LOOK_AGAIN_MS = 400;

const REQUESTS = "requests.json";
const ACTIVITY = "activity";

/** A request that has no answer yet. */
export interface Waiting {
  request: AuthorityRequest;
  queuedAt: number;
  /** Where its answer goes. */
  answerFile: string;
}

let issued = 0;

function read<N extends "QueueTicket" | "QueueAnswer">(name: N, file: string): Schemas[N] | undefined {
  try {
    return readRecordFile(name, file, "");
  } catch (error) {
    if (error instanceof AwbsError) return undefined;
    throw error;
  }
}

export class Queue {
  private readonly directory: string;
  private foundRuntimes: string | undefined;
  private watchers: FSWatcher[] | undefined;
  /** Unset until the first wait, which ends at once because a change may have come before the watchers. */
  private wake: (() => void) | undefined;

  constructor(private readonly context: Context) {
    this.directory = join(context.repo.localDirectory, "queue");
  }

  /** The seal covers them, so nobody's work is checked with another caller's runtimes. A report needs none. */
  get runtimes(): string {
    return (this.foundRuntimes ??= runtimesOf(this.context.repo.env));
  }

  /** Returns the ticket, whose name sorts by age. */
  join(requests: AuthorityRequest[]): string {
    const name = [`${Date.now()}-${String(++issued).padStart(9, "0")}`, processName(), randomUUID()].join(
      ".",
    );
    const record: QueueTicket = { requests, seal: this.sealOf(name, requests) };
    replaceFile(this.fileOf(name, REQUESTS), JSON.stringify(record));
    startBeating(this.fileOf(name, REQUESTS));
    return name;
  }

  leave(ticket: string): void {
    for (const watcher of this.watchers ?? []) watcher.close();
    stopBeating(this.fileOf(ticket, REQUESTS));
    remove(this.fileOf(ticket, REQUESTS));
    this.discard(ticket);
  }

  /** Resolves when `ticket` may have got an answer or its turn. */
  change(ticket: string): Promise<void> {
    this.watchers ??= [this.directory, this.fileOf(ticket, "")].flatMap((directory) => {
      try {
        return watch(directory, () => this.wake?.()).on("error", () => undefined);
      } catch {
        // The system has run out of watchers, which only makes the wait a little longer.
        return [];
      }
    });
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.wake ? LOOK_AGAIN_MS : 0);
      this.wake = (): void => (clearTimeout(timer), resolve());
    });
  }

  /** Whether the ticket is still there, and this caller may sign for it. */
  holds(ticket: string): boolean {
    return this.sealed(ticket) !== undefined;
  }

  /** The tickets whose owners are there to take an answer, oldest first. */
  *live(): Generator<string> {
    for (const ticket of listDirectory(this.directory).sort()) {
      const file = this.fileOf(ticket, REQUESTS);
      const beat = lstat(file)?.mtimeMs ?? -Infinity;
      if (isDead(ownerOf(ticket), beat < 0 ? this.fileOf(ticket, "") : file)) this.discard(ticket);
      else if (Math.abs(Date.now() - beat) < SILENCE_MS) yield ticket;
    }
  }

  /**
   * The requests that this caller may sign for. They are those of callers with the same AWBS_HOME and the same token,
   * so a ticket gets nobody a signature that they could not have had themselves.
   */
  waiting(): Waiting[] {
    return [...this.live()].flatMap((ticket) => {
      const record = this.sealed(ticket);
      return record ? this.unanswered(ticket, record) : [];
    });
  }

  answer({ answerFile }: Waiting, answer: QueueAnswer): void {
    try {
      replaceFile(answerFile, JSON.stringify(answer));
    } catch (error) {
      // Its owner is just removing the ticket.
      if (!hasCode(error, "ENOENT")) throw error;
    }
  }

  answerTo(ticket: string, index: number): QueueAnswer | undefined {
    return read("QueueAnswer", this.fileOf(ticket, `${index}.json`));
  }

  /** What the owner of `ticket` is doing for the queue. */
  activityOf(ticket: string): string | undefined {
    return readText(this.fileOf(ticket, ACTIVITY));
  }

  announce(ticket: string, activity: string): void {
    replaceFile(this.fileOf(ticket, ACTIVITY), activity);
  }

  report(): QueueReport[] {
    return [...this.live()].flatMap((ticket) => {
      const record = read("QueueTicket", this.fileOf(ticket, REQUESTS));
      return (record ? this.unanswered(ticket, record) : []).map(
        ({ request: { name, params }, queuedAt }) => ({
          operation: name,
          changesetId: name === "apply" ? String(params.changesetId) : null,
          pid: pidOf(ownerOf(ticket)),
          since: new Date(queuedAt).toISOString(),
          activity: this.activityOf(ticket) ?? null,
        }),
      );
    });
  }

  private sealed(ticket: string): QueueTicket | undefined {
    const record = read("QueueTicket", this.fileOf(ticket, REQUESTS));
    return record && record.seal === this.sealOf(ticket, record.requests) ? record : undefined;
  }

  private unanswered(ticket: string, { requests }: QueueTicket): Waiting[] {
    const queuedAt = Number.parseInt(ticket, 10);
    return requests.flatMap((request, index) =>
      this.answerTo(ticket, index)
        ? []
        : { request, queuedAt, answerFile: this.fileOf(ticket, `${index}.json`) },
    );
  }

  /** If an answer is just being written, the removal fails. The ticket is then removed once its owner has ended. */
  private discard(ticket: string): void {
    try {
      remove(this.fileOf(ticket, ""));
    } catch (error) {
      if (toAwbsError(error).code !== "E_IO") throw error;
    }
  }

  private sealOf(ticket: string, requests: AuthorityRequest[]): string {
    return sealOf(this.context, this.context.controllerToken, this.runtimes, ticket, requests);
  }

  private fileOf(ticket: string, name: string): string {
    return join(this.directory, ticket, name);
  }
}

const ownerOf = (ticket: string): string => ticket.split(".")[1] ?? "";
