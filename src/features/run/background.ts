// Runs that go on while their caller does other things. They last as long as the database is open.
import { setTimeout as sleep } from "node:timers/promises";
import { AwbsError, toAwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { RunResult, RunStartOptions, RunStatusOptions, RunStatusResult } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { findRun, stateOfRun } from "../kept-runs/find.js";
import { runInView } from "./run.js";

const POLL_MS = 200;

interface BackgroundRun {
  stop(): void;
  /** Settles when the work has been collected, and never rejects. */
  ended: Promise<RunStatusResult>;
  outcome?: RunStatusResult;
}

const started = new WeakMap<Repository, Map<string, BackgroundRun>>();

function runsOf({ repo }: Context): Map<string, BackgroundRun> {
  if (!started.has(repo)) started.set(repo, new Map());
  return started.get(repo)!;
}

/** Returns once the command has started. What is refused before that is thrown. */
export async function startInBackground(
  context: Context,
  options: RunStartOptions,
): Promise<RunStatusResult> {
  refusePath(options.command[0]!);
  const aborter = new AbortController();
  const stop = (): void => aborter.abort();
  let announce!: (runId: string) => void;
  const announced = new Promise<string>((resolve) => (announce = resolve));
  const running = runInView(context, options, {
    signal: aborter.signal,
    onStart: ({ viewId }) => announce(viewId),
  });
  const close = (): Promise<unknown> => (stop(), running);
  context.onClose.add(close);
  const settled = running.then(outcomeOf, toAwbsError).finally(() => context.onClose.delete(close));
  const first = await Promise.race([announced, settled]);
  if (first instanceof AwbsError) {
    // The operation id has started this very run before.
    const earlier = first.code === "E_OPERATION_ID_CONFLICT" && first.details?.viewId;
    if (typeof earlier === "string") return statusOfRun(context, { run: earlier });
    throw first;
  }
  if (typeof first !== "string") return first;
  const run: BackgroundRun = {
    stop,
    ended: settled.then((end) => (run.outcome = end instanceof AwbsError ? refused(first, end) : end)),
  };
  runsOf(context).set(first, run);
  return { runId: first, state: "going", exitStatus: null };
}

/** The sandbox shows a program that is named by its path, wherever it lies. */
function refusePath(program: string): void {
  if (!program.includes("/")) return;
  throw new AwbsError(
    "E_USAGE",
    `The program "${printable(program)}" is a path, which could open a file of this machine to the sandbox.`,
    'Name a program on PATH. For a script of the view, start its interpreter: ["sh", "scripts/check.sh"].',
  );
}

function outcomeOf(result: RunResult): RunStatusResult {
  const { runId, run, changesetId, status, commit, interrupted, dryRun, warnings } = result;
  const exitStatus = run?.exitStatus ?? null;
  return { runId, state: "ended", exitStatus, changesetId, status, commit, interrupted, dryRun, warnings };
}

/** The error of a run that had started holds its result. */
function refused(runId: string, { code, message, hint, details }: AwbsError): RunStatusResult {
  return { ...outcomeOf({ ...details, runId } as RunResult), refusal: { code, message, hint } };
}

export async function statusOfRun(
  context: Context,
  { run: name, waitSeconds = 0 }: RunStatusOptions,
): Promise<RunStatusResult> {
  const deadline = performance.now() + waitSeconds * 1000;
  const { runId } = (await findRun(context, name)).saved;
  for (; ; await sleep(POLL_MS)) {
    const status = await lookAt(context, runId);
    if (status.state !== "going" || performance.now() >= deadline) return status;
  }
}

async function lookAt(context: Context, runId: string): Promise<RunStatusResult> {
  const own = runsOf(context).get(runId);
  if (own && !own.outcome) return { runId, state: "going", exitStatus: null };
  const found = await findRun(context, runId);
  const state = await stateOfRun(context, found);
  const round = state === "ended" ? found.saved.ended?.run : undefined;
  // Someone may have resumed it since.
  const isLastRound = state === "ended" && (!round || round.exitStatus === own?.outcome?.exitStatus);
  return (isLastRound && own?.outcome) || { runId, state, exitStatus: round?.exitStatus ?? null };
}

export async function stopInBackground(context: Context, name: string): Promise<RunStatusResult> {
  const { runId } = (await findRun(context, name)).saved;
  const own = runsOf(context).get(runId);
  own?.stop();
  await own?.ended;
  const status = await lookAt(context, runId);
  if (status.state !== "going") return status;
  throw new AwbsError(
    "E_UNAUTHORIZED",
    `Another process is running ${shortId(runId)}.`,
    "Stop it where it was started, with Ctrl-C.",
  );
}
