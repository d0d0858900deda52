// What this clone remembers of the checks that it has run. All of it can be deleted at any time.
import { join } from "node:path";
import { AwbsError } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import { readRecordFile } from "../../format/record-file.js";
import type { CheckResult, Policy } from "../../format/types.js";
import type { NamedCheck } from "../../rules/checks.js";
import { listDirectory, lstat, remove, replaceFile } from "../../system/files.js";
import { presetOf } from "../view/presets.js";
import { sealOf } from "./seal.js";

/** A tree to check. */
export interface Subject {
  tree: string;
  /** The commit on which the check finds the changes staged. Absent when a commit is checked as it stands. */
  parent?: string | undefined;
  policy: Policy;
  checks: NamedCheck[];
  /** From `runtimesOf`, taken once so that an upgrade during a check does not lose its result. */
  runtimes: string;
  /** A failure from before this time is tried again, because it may have been bad luck. */
  since: number;
}

const MOST_KEPT = 2000;

const directoryOf = ({ repo }: Context): string => join(repo.localDirectory, "checks");

/** The name covers all that the policy says of what the check sees and does. */
function fileOf(context: Context, { tree, policy, runtimes }: Subject, check: NamedCheck): string {
  const preset = presetOf(policy, check);
  return join(directoryOf(context), `${sealOf(context, tree, check, preset, policy.hidden, runtimes)}.json`);
}

const failureFileOf = (context: Context, changesetId: string): string =>
  join(directoryOf(context), `changeset-${changesetId}.json`);

function read(file: string): CheckResult | undefined {
  try {
    return readRecordFile("CheckResult", file, "");
  } catch (error) {
    if (error instanceof AwbsError) return undefined;
    throw error;
  }
}

function write(context: Context, file: string, result: CheckResult): void {
  replaceFile(file, JSON.stringify(result));
  const files = listDirectory(directoryOf(context)).map((name) => join(directoryOf(context), name));
  if (files.length <= MOST_KEPT) return;
  const dated = files
    .map((path) => ({ path, time: lstat(path)?.mtimeMs ?? 0 }))
    .sort((a, b) => a.time - b.time);
  for (const { path } of dated.slice(0, MOST_KEPT / 4)) remove(path);
}

export function knownResult(context: Context, subject: Subject, check: NamedCheck): CheckResult | undefined {
  const result = read(fileOf(context, subject, check));
  if (!result?.passed) return result && result.endedAt >= subject.since ? result : undefined;
  // A check may read only the staged files, so its pass says nothing of other changes that make the same tree.
  return subject.parent === undefined || result.parent === subject.parent ? result : undefined;
}

export const saveResult = (
  context: Context,
  subject: Subject,
  check: NamedCheck,
  result: CheckResult,
): void => write(context, fileOf(context, subject, check), result);

/** The failure for which a changeset was last refused. */
export const lastFailure = (context: Context, changesetId: string): CheckResult | undefined =>
  read(failureFileOf(context, changesetId));

export const saveFailure = (context: Context, changesetId: string, failure: CheckResult): void =>
  write(context, failureFileOf(context, changesetId), failure);

/** Whether a changeset has been refused for a failure since `time`. */
export const hasBlamedSince = (context: Context, time: number): boolean =>
  listDirectory(directoryOf(context)).some(
    (name) =>
      name.startsWith("changeset-") && (lstat(join(directoryOf(context), name))?.mtimeMs ?? 0) >= time,
  );

export const forgetFailure = (context: Context, changesetId: string): void =>
  remove(failureFileOf(context, changesetId));

type CheckVerdict =
  { passes: CheckResult[]; failure?: undefined } | { failure: CheckResult; passes?: undefined };

/** Undefined until one check has failed or all have passed. */
export function knownVerdict(context: Context, subject: Subject): CheckVerdict | undefined {
  const results = subject.checks.flatMap((check) => knownResult(context, subject, check) ?? []);
  const failure = results.find(({ passed }) => !passed);
  if (failure) return { failure };
  return results.length === subject.checks.length ? { passes: results } : undefined;
}
