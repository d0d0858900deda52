// One round of the queue: stack what waits on the trusted commit, then land, blame or check. All that a round learns
// is on the disk, so any process can do the next one.
import { Rehearsal, type Candidate } from "../../../authority/rehearsal.js";
import { AwbsError, hasCode, NothingLanded, toAwbsError } from "../../../base/errors.js";
import { count, listSome } from "../../../base/text.js";
import { execute, serviceOf } from "../../../context/authority-route.js";
import type { Context } from "../../../context/context.js";
import { latestSnapshot } from "../../../context/newest-entry.js";
import type { CheckResult, Outcome } from "../../../format/types.js";
import type { Head } from "../../../ledger/entry.js";
import type { NamedCheck } from "../../../rules/checks.js";
import { jobsOf, runUnknownChecks } from "../../checks/run-checks.js";
import { explainFailure, passesOf } from "../../checks/verdict.js";
import { checkFailed } from "../../prospects/check-failure.js";
import { forgetFailure, hasBlamedSince, knownVerdict, type Subject } from "../../prospects/check-results.js";
import { probes } from "./culprits.js";
import type { Queue, Waiting } from "./tickets.js";

const MOST_IN_BATCH = 256;
const MOST_LOST_RACES = 20;

/** Errors that say nothing of the landings, so that another process may still succeed with them. */
const OWN_TROUBLE = [
  "E_UNAUTHORIZED",
  "E_AUTHORITY_UNAVAILABLE",
  "E_SANDBOX_UNAVAILABLE",
  "E_REMOTE",
  "E_LOCKED",
  "E_IO",
  "E_FORKED",
];

/** A landing on top of all before it. As a subject, it needs their checks as well as its own. */
interface Stacked extends Subject {
  waiting: Waiting;
  candidate: Candidate;
}

export class Leader {
  private readonly jobs: number;
  private lostRaces = 0;
  private canSign = false;
  /** The longest stack. It shrinks to isolate the cause of an error, and grows again with each batch that lands. */
  private most = MOST_IN_BATCH;
  /** The entry on which the authority last refused a batch. */
  private refusedOn: string | undefined;
  /** While the trusted commit itself fails: the refusals that wait for whether another landing mends it. */
  private stall: { trusted: string; since: number; refusals: Map<string, AwbsError> } | undefined;

  constructor(
    private readonly context: Context,
    private readonly queue: Queue,
    private readonly ticket: string,
    options: { jobs?: number | undefined },
  ) {
    this.jobs = jobsOf(options);
  }

  async round(): Promise<void> {
    const { context } = this;
    await (await serviceOf(context))?.takeNewEntries(context.controllerToken, true);
    const { head } = await latestSnapshot(context);
    const rehearsal = new Rehearsal(context.repo, head);
    const stack = await this.stack(rehearsal, this.nextInLine(head));
    if (stack.length === 0) return;
    const verdicts = stack.map((stacked) => knownVerdict(context, stacked));
    const passing = verdicts.findLastIndex((verdict) => verdict?.passes);
    const failing = verdicts.findIndex((verdict) => verdict?.failure);
    if (passing >= 0) return this.land(head, stack.slice(0, passing + 1), verdicts[passing]!.passes!);
    if (failing === 0) return this.blame(rehearsal, stack[0]!, verdicts[0]!.failure!);
    await this.check(rehearsal, stack, failing);
  }

  private nextInLine({ entry }: Head): Waiting[] {
    const waiting = this.queue.waiting();
    if (this.stall?.trusted !== entry.trustedCommit) this.stall = undefined;
    if (!this.stall) return waiting;
    const { since, refusals } = this.stall;
    const untried = waiting.filter(
      ({ answerFile, queuedAt }) => !refusals.has(answerFile) && queuedAt <= since,
    );
    if (untried.length > 0) return untried.slice(0, 1);
    for (const one of waiting) {
      const refusal = refusals.get(one.answerFile);
      if (refusal) this.queue.answer(one, { error: refusal.toJSON() });
    }
    this.stall = undefined;
    return [];
  }

  /** A request that does not fit on top of others waits for the next round, because those may yet fail. */
  private async stack(rehearsal: Rehearsal, line: readonly Waiting[]): Promise<Stacked[]> {
    const stack: Stacked[] = [];
    const checks = new Map<string, NamedCheck>();
    for (const waiting of line) {
      if (stack.length === this.most) break;
      const candidate = await rehearsal.add(waiting.request, this.context.now()).catch(toAwbsError);
      if (candidate && !(candidate instanceof AwbsError)) {
        for (const check of candidate.checks) checks.set(check.name, check);
        const { tree, policy } = candidate;
        stack.push({
          waiting,
          candidate,
          tree,
          parent: (stack[0]?.candidate ?? candidate).parent,
          policy,
          checks: [...checks.values()],
          runtimes: this.queue.runtimes,
          since: waiting.queuedAt,
        });
      } else if (stack.length === 0) await this.answerAlone(waiting, candidate);
    }
    return stack;
  }

  /** Where there is nothing to land, the authority gives the answer, such as the receipt of the first try. */
  private async answerAlone(waiting: Waiting, refusal: AwbsError | undefined): Promise<void> {
    const answer = refusal ?? (await execute(this.context, waiting.request).catch(toAwbsError));
    if (!(answer instanceof AwbsError)) this.queue.answer(waiting, { outcome: answer });
    else if (hasCode(answer, "E_CHECK_REQUIRED")) this.loseRace();
    else this.queue.answer(waiting, { error: answer.toJSON() });
  }

  private async check({ objects }: Rehearsal, stack: readonly Stacked[], failing: number): Promise<void> {
    const { context } = this;
    // Checks can take long, so a missing key or token is found first. A checkpoint needs both and writes nothing.
    if (!this.canSign) await execute(context, { name: "checkpoint", params: {}, dryRun: true });
    this.canSign = true;
    const positions = probes({
      length: stack.length,
      failing,
      width: Math.ceil(this.jobs / stack.at(failing)!.checks.length),
      hasBlamed: hasBlamedSince(context, stack[0]!.since),
    });
    const task = (names: string[]): void => {
      const landings = count(positions.at(-1)! + 1, "landing");
      const activity = `Running ${listSome(names)} on ${positions.at(-1) === stack.length - 1 ? landings : `the first ${landings} of ${stack.length}`}`;
      this.queue.announce(this.ticket, activity);
      context.repo.onProgress({ task: activity });
    };
    const subjects = positions.map((position) => stack[position]!);
    const running = { objects, parent: stack[0]!.candidate.parent, jobs: this.jobs, task };
    try {
      await runUnknownChecks(context, subjects, running);
    } catch (error) {
      if (!(error instanceof AwbsError) || hasCode(error, ...OWN_TROUBLE)) throw error;
      const message = `The checks cannot start on the tree that would become trusted. ${error.message}`;
      this.isolate(
        stack.slice(0, positions.at(-1)! + 1),
        new AwbsError(error.code, message, error.hint, error.details),
      );
    }
  }

  private async blame(
    rehearsal: Rehearsal,
    { waiting, candidate, since }: Stacked,
    failure: CheckResult,
  ): Promise<void> {
    const explained = await explainFailure(this.context, rehearsal, candidate, { failure, since });
    const refusal = checkFailed(explained, candidate.operation);
    if (!explained.trustedFails) return this.queue.answer(waiting, { error: refusal.toJSON() });
    this.stall ??= { trusted: candidate.parent, since: Date.now(), refusals: new Map() };
    this.stall.refusals.set(waiting.answerFile, refusal);
  }

  private async land(head: Head, batch: readonly Stacked[], results: readonly CheckResult[]): Promise<void> {
    const { context, queue } = this;
    const landings = batch.map(({ waiting }) => waiting.request);
    const request = landings.length === 1 ? landings[0]! : { name: "batch", params: { landings } };
    const answer = await execute(context, { ...request, passes: passesOf(results) }).catch(toAwbsError);
    if (answer instanceof AwbsError) {
      if (hasCode(answer, ...OWN_TROUBLE)) throw answer;
      // The ledger has most likely moved on. A second refusal on the same entry has another cause.
      if (this.refusedOn === head.hash) return this.isolate(batch, answer);
      this.refusedOn = head.hash;
      return this.loseRace();
    }
    this.most = Math.min(this.most * 2, MOST_IN_BATCH);
    this.lostRaces = 0;
    const { landings: landed, ...shared } = answer;
    for (const [index, { waiting, candidate }] of batch.entries()) {
      const outcome: Outcome = { ...shared, ...landed?.[index] };
      forgetFailure(context, candidate.operation.changesetId);
      queue.answer(waiting, { outcome });
    }
  }

  /** An error does not say which landing of a stack caused it, so only one that stands alone gets it as its answer. */
  private isolate(stack: readonly Stacked[], error: AwbsError): void {
    this.most = Math.ceil(stack.length / 2);
    if (stack.length === 1) this.queue.answer(stack[0]!.waiting, { error: error.toJSON() });
  }

  private loseRace(): void {
    if (++this.lostRaces <= MOST_LOST_RACES) return;
    throw new NothingLanded(
      "E_LOCKED",
      `Others moved the trusted commit ${MOST_LOST_RACES} times while the checks ran.`,
      "The work is kept. Run the command again, or let one machine do the landing.",
    );
  }
}
