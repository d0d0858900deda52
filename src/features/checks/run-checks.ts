// Runs checks in the sandbox, and remembers their results.
import { allFinished } from "../../base/collections.js";
import { parseDuration } from "../../base/duration.js";
import { AwbsError } from "../../base/errors.js";
import { limitError } from "../../base/limits.js";
import type { Context } from "../../context/context.js";
import type { CheckResult } from "../../format/types.js";
import { encodeCommit, ownCommit } from "../../git/commit.js";
import type { Objects } from "../../git/objects.js";
import { storeObjects } from "../../git/pack.js";
import { unstoredObjects } from "../../git/unstored.js";
import { checkHashOf, type NamedCheck } from "../../rules/checks.js";
import { knownResult, knownVerdict, saveResult, type Subject } from "../prospects/check-results.js";
import { runOnCommit } from "../setup/on-commit.js";
import { presetOf } from "../view/presets.js";
import { afterStaging, prepareStaging } from "./staging.js";

const DEFAULT_TIMEOUT = "10m";
const SETUP_TIMEOUT = "30m";
const DEFAULT_JOBS = 2;
const MOST_HOSTS = 1000;
const TICK_MS = 1000;

export const jobsOf = ({ jobs = DEFAULT_JOBS }: { jobs?: number | undefined }): number => jobs;

interface Running {
  /** Reads the trees, which need not be stored. */
  objects: Objects;
  /** The commit that the changes would land on. */
  parent: string;
  jobs: number;
  /** Go on with a tree's other checks after one has failed. */
  all?: boolean;
  /** Says what is being checked. */
  task(names: string[]): void;
}

/** Runs each check whose result on its tree is not known yet. */
export async function runUnknownChecks(
  context: Context,
  subjects: readonly Subject[],
  running: Running,
): Promise<void> {
  const due = subjects.flatMap((subject) =>
    subject.checks
      .filter((check) => !knownResult(context, subject, check))
      .map((check) => ({ subject, check })),
  );
  if (due.length === 0) return;
  running.task([...new Set(due.map(({ check }) => check.name))]);
  const commits = await storeCommits(
    context,
    due.map(({ subject }) => subject.tree),
    running,
  );
  const work = async (): Promise<void> => {
    for (let next; (next = due.shift());) {
      const { subject, check } = next;
      if (!running.all && knownVerdict(context, subject)) continue;
      const ended = await runCheck(context, check, commits.get(subject.tree)!, running.parent);
      const identity = {
        name: check.name,
        checkHash: checkHashOf(check),
        tree: subject.tree,
        parent: running.parent,
      };
      const { hidden } = subject.policy;
      const { provide: provided = [] } = presetOf(subject.policy, check);
      // A clock that has been set back must not make a new failure look old.
      const endedAt = Math.max(Date.now(), subject.since);
      saveResult(context, subject, check, { ...identity, ...ended, hidden, provided, endedAt });
    }
  };
  await allFinished(Array.from({ length: running.jobs }, work));
}

/** An unsigned commit of each tree. No ref names them, so Git prunes them in time. */
async function storeCommits(
  { repo, now }: Context,
  trees: string[],
  { objects, parent }: Running,
): Promise<Map<string, string>> {
  const batch = await unstoredObjects(repo, objects, trees);
  const commitOf = (tree: string): string =>
    batch.add("commit", encodeCommit(ownCommit(tree, [parent], "A tree to check\n", now())));
  const commits = new Map([...new Set(trees)].map((tree) => [tree, commitOf(tree)]));
  await storeObjects(repo, batch);
  return commits;
}

async function runCheck(
  context: Context,
  { command, preset, timeout = DEFAULT_TIMEOUT }: NamedCheck,
  commit: string,
  parent: string,
): Promise<Pick<CheckResult, "passed" | "exitStatus" | "timedOut" | "outputHash" | "log">> {
  const allowHost = context.repo.config.matching(/^awbs\.checkallowhost$/).map(([, host]) => host);
  if (allowHost.length > MOST_HOSTS)
    throw limitError(
      "The number of hosts in awbs.checkAllowHost",
      MOST_HOSTS,
      "Cover several with `*.NAME`.",
    );
  const stop = new AbortController();
  let [timer, limit]: [NodeJS.Timeout | undefined, string] = [undefined, timeout];
  // Counted in ticks, so that the time for which this process is stopped, as by Ctrl-Z, costs the check one tick.
  const countDown = (left: number): void => {
    if (left <= 0) return stop.abort();
    timer = setTimeout(countDown, Math.min(left, TICK_MS), left - TICK_MS);
  };
  const allow = (duration: string): void => {
    clearTimeout(timer);
    countDown(parseDuration((limit = duration)));
  };
  // The check's own time starts after its setup, which must not hold up the queue for ever either.
  allow(SETUP_TIMEOUT);
  try {
    const { run, log } = await runOnCommit(context, {
      kind: "check",
      commit,
      options: {
        command: afterStaging(context, parent, command),
        preset,
        noNetwork: true,
        allowHost,
      },
      attachment: { signal: stop.signal, onStart: () => allow(timeout) },
      before: (job) => prepareStaging(context, job, parent),
    });
    const { exitStatus, outputHash } = run;
    const passed = exitStatus === 0 && !stop.signal.aborted;
    return { passed, exitStatus, ...(stop.signal.aborted && { timedOut: limit }), outputHash, log };
  } catch (error) {
    if (!(error instanceof AwbsError) || error.code !== "E_SANDBOX_UNAVAILABLE") throw error;
    const remedy = error.details?.remedy ? `${error.details.remedy}.` : error.hint;
    throw new AwbsError(
      error.code,
      error.message,
      `${remedy} A check runs only in the sandbox; a person can land without it by \`--skip-checks REASON\`.`,
    );
  } finally {
    clearTimeout(timer);
  }
}
