import { hasCode, toAwbsError } from "../base/errors.js";
import { advanceCheckout } from "../checkout/advance.js";
import type { AuthorityRequest, Outcome } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import { isRefRace } from "../git/refs.js";
import * as hints from "../hints/index.js";
import { commitEntries } from "../ledger/commit-point.js";
import type { Head } from "../ledger/entry.js";
import type { Ledger } from "../ledger/ledger.js";
import { LedgerState, protectedRef } from "../ledger/state.js";
import { asWriter, type Writer } from "../ledger/writer.js";
import { Remote } from "../remote/remote.js";
import { definitionOf, Transaction, type SignerSource } from "./transaction.js";

const GROUP_SIZE = 256;
const RACE_RETRIES = 20;

interface Job {
  request: AuthorityRequest;
  offered: ObjectBatch | undefined;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** A group's requests, carried out in memory on top of `base`. */
interface Planned {
  base: Head;
  transaction: Transaction;
  answers: (() => void)[];
  done: { outcome: Outcome; movesCheckout: boolean }[];
}

/** The authority in this process. Requests that wait together share one pack, one sync and one ref update. */
export class LocalAuthority {
  private readonly waiting: Job[] = [];
  private draining = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly signerSource: SignerSource,
    private readonly now: () => string,
  ) {}

  /** Resolves once the operation is durable. `offered` holds objects that the request names but that are not stored. */
  async execute(request: AuthorityRequest, offered?: ObjectBatch): Promise<Outcome> {
    if (request.dryRun) {
      const { ledger } = this;
      const remote = await Remote.configured(ledger.repo);
      const head = await (remote
        ? (await import("../remote/follow.js")).peekRemote(ledger, remote)
        : ledger.head());
      return new Transaction(ledger.repo, head, this.signerSource).add(request, this.now(), offered);
    }
    return new Promise((resolve, reject) => {
      this.waiting.push({ request, offered, resolve, reject });
      if (!this.draining) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.draining = true;
    while (this.waiting.length > 0) {
      const group: Job[] = [];
      const takeGroup = (): Job[] => (group.length > 0 ? group : this.fill(group));
      try {
        for (const settle of await this.retryingRaces((writer) => this.commitGroup(writer, takeGroup())))
          settle();
      } catch (error) {
        for (const job of takeGroup()) job.reject(error);
      }
    }
    this.draining = false;
  }

  private fill(group: Job[]): Job[] {
    group.push(...this.waiting.splice(0, GROUP_SIZE - group.length));
    return group;
  }

  /** The jobs of `group`, which those that arrive meanwhile join. */
  private *withLatecomers(group: Job[]): Generator<Job> {
    for (const job of group) {
      yield job;
      this.fill(group);
    }
  }

  /** Our own writers take turns, but a fetch or a push can move the ledger as well. */
  private async retryingRaces<T>(work: (writer: Writer) => Promise<T>): Promise<T> {
    for (let retries = RACE_RETRIES; ; retries--) {
      try {
        return await asWriter(this.ledger, work);
      } catch (error) {
        // A push may have landed whatever its error says, so it is never planned again from here.
        if (retries === 0 || hasCode(error, "E_REMOTE") || !isRefRace(error)) throw error;
      }
    }
  }

  private async plan(head: Head, jobs: Iterable<Job>): Promise<Planned> {
    const transaction = new Transaction(this.ledger.repo, head, this.signerSource);
    const planned: Planned = { base: head, transaction, answers: [], done: [] };
    for (const { request, offered, resolve, reject } of jobs) {
      try {
        const outcome = await transaction.add(request, this.now(), offered);
        planned.done.push({ outcome, movesCheckout: definitionOf(request).movesCheckout ?? false });
        planned.answers.push(() => resolve(outcome));
      } catch (error) {
        planned.answers.push(() => reject(toAwbsError(error)));
      }
    }
    return planned;
  }

  /** Returns what answers each job, to be called once the lock is free. */
  private async commitGroup(writer: Writer, jobs: Job[]): Promise<(() => void)[]> {
    const { ledger } = this;
    const { session, warnings } = writer;
    const remote = await Remote.configured(ledger.repo);
    // A remote's head may be older than a latecomer, so there a group takes none.
    const plan = (head: Head): Promise<Planned> => this.plan(head, remote ? jobs : this.withLatecomers(jobs));
    const { base, transaction, answers, done } = await (remote
      ? (await import("../remote/commit-point.js")).commitAtRemote(ledger, remote, writer, plan)
      : plan(writer.head));
    const { appended, batch } = transaction;
    const to = transaction.head.entry.trustedCommit;
    let branch =
      done.some(({ movesCheckout }) => movesCheckout) &&
      (await protectedRef(new LedgerState(batch, transaction.head.tree)));
    if (branch) session.journal.checkout ??= { to };
    if (appended.length > 0) {
      try {
        warnings.push(...(await commitEntries(ledger, session, { from: base.commit, appended, batch })));
      } catch (error) {
        // The entries happened when the remote took them, so they must be neither retried nor called failed.
        if (!remote) throw error;
        warnings.push({ ...toAwbsError(error).toJSON(), hint: `It has landed. ${hints.sync()}` });
        branch = false;
      }
      ledger.repo.maintain();
    }
    const checkout = branch
      ? await advanceCheckout(ledger.repo, session, { branch, to, after: base.entry.trustedCommit })
      : undefined;
    for (const { outcome, movesCheckout } of done)
      Object.assign(outcome, { warnings }, movesCheckout && { checkout });
    return answers;
  }
}
