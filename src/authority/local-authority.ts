import { toAwbsError } from "../base/errors.js";
import { advanceCheckout } from "../checkout/advance.js";
import type { AuthorityRequest, Outcome } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import { isRefRace } from "../git/refs.js";
import { commitEntries } from "../ledger/commit-point.js";
import type { Ledger } from "../ledger/ledger.js";
import { LedgerState, protectedRef } from "../ledger/state.js";
import { definitionOf, Transaction, type SignerSource } from "./transaction.js";
import { asWriter, type Writer } from "./writer.js";

const GROUP_SIZE = 256;
const RACE_RETRIES = 20;

interface Job {
  request: AuthorityRequest;
  offered: ObjectBatch | undefined;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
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
      return new Transaction(this.ledger.repo, await this.ledger.head(), this.signerSource).add(
        request,
        this.now(),
        offered,
      );
    }
    return new Promise((resolve, reject) => {
      this.waiting.push({ request, offered, resolve, reject });
      if (!this.draining) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.draining = true;
    while (this.waiting.length > 0) {
      let group: Job[] | undefined;
      const takeGroup = (): Job[] => (group ??= this.waiting.splice(0, GROUP_SIZE));
      try {
        for (const settle of await this.retryingRaces((writer) => this.commitGroup(writer, takeGroup())))
          settle();
      } catch (error) {
        for (const job of takeGroup()) job.reject(error);
      }
    }
    this.draining = false;
  }

  /** Our own writers take turns, but a fetch or a push can move the ledger as well. */
  private async retryingRaces<T>(work: (writer: Writer) => Promise<T>): Promise<T> {
    for (let retries = RACE_RETRIES; ; retries--) {
      try {
        return await asWriter(this.ledger, work);
      } catch (error) {
        if (retries === 0 || !isRefRace(error)) throw error;
      }
    }
  }

  /** Returns what answers each job, to be called once the lock is free. */
  private async commitGroup(
    { session, head, warnings }: Writer,
    jobs: readonly Job[],
  ): Promise<(() => void)[]> {
    const { ledger } = this;
    const transaction = new Transaction(ledger.repo, head, this.signerSource);
    const answers: (() => void)[] = [];
    const done: { outcome: Outcome; movesCheckout: boolean }[] = [];
    for (const { request, offered, resolve, reject } of jobs) {
      try {
        const outcome = await transaction.add(request, this.now(), offered);
        done.push({ outcome, movesCheckout: definitionOf(request).movesCheckout ?? false });
        answers.push(() => resolve(outcome));
      } catch (error) {
        answers.push(() => reject(toAwbsError(error)));
      }
    }
    const { appended, batch } = transaction;
    const to = transaction.head.entry.trustedCommit;
    const branch =
      done.some(({ movesCheckout }) => movesCheckout) &&
      (await protectedRef(new LedgerState(batch, transaction.head.tree)));
    if (branch) session.journal.checkout ??= { to };
    if (appended.length > 0) {
      warnings.push(...(await commitEntries(ledger, session, { from: head.commit, appended, batch })));
      ledger.repo.maintain();
    }
    const checkout = branch
      ? await advanceCheckout(ledger.repo, session, { branch, to, after: head.entry.trustedCommit })
      : undefined;
    for (const { outcome, movesCheckout } of done)
      Object.assign(outcome, { warnings }, movesCheckout && { checkout });
    return answers;
  }
}
