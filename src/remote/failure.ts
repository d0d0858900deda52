// Reads what Git and the host said about a transfer that failed. Git is asked to speak English; a host says what it likes.
import { AwbsError } from "../base/errors.js";
import { printableLines } from "../base/text.js";

/** The meters that Git and Git LFS show on both sides. Those of the other side follow its language. */
export const PROGRESS =
  /\d+ ?% \(\d+\/\d+\)|: \d+, \S+\.$|^(remote: )?(\w+ objects: \d+|Total \d+ \(|Delta compression)/m;

/** Git's own words when the other side went away before it had listed its refs. */
const NO_CONTACT =
  /^(Could not read from remote repository|Please make sure you have the correct|and the repository exists)/;
const DROPPED = /^(read error|the remote end hung up)/;
const NEVER_ADMITTED =
  /^(unable to (access|connect|look up)|Authentication failed|could not read (Username|Password)|repository .* not found|remote error:)|returned error: 4\d\d|support --atomic/;

/** The status that Git gives the other refs of an atomic push when one ref is refused. */
const BYSTANDER = /\(atomic (push|transaction) fail\w+\)$/;
const RIVAL = /failed to (update|lock)|cannot lock|incorrect old value|already exists|atomic transaction/;

export type PushVerdict =
  /** The remote's refs are not what the push took them for, so Git sent nothing. */
  | "stale"
  /** No push reached the remote: it is down, unknown, or will not let this user in. */
  | "unreached"
  /** The remote said no, and would again. */
  | "refused"
  /** The remote said no because another push held its refs just then. */
  | "busy"
  /** It may have landed. */
  | "unknown";

/** Over HTTP, a token often stands in the place of the user. */
export const withoutPasswords = (text: string): string =>
  text.replace(/(https?:\/\/)[^/\s]*@|(:\/\/)[^/\s]*:[^/\s]*@/gi, "$1$2");

const wordsOf = (output: string): string[] =>
  withoutPasswords(output)
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^(fatal|error): /, "").trim())
    .filter(
      (line) => line && !PROGRESS.test(line) && !/^(hint:|remote:$|failed to push some refs)/.test(line),
    );

/** `action` completes "Could not … REMOTE". */
export const transferError = (label: string, action: string, output: string): AwbsError =>
  new AwbsError(
    "E_REMOTE",
    printableLines([`Could not ${action} ${label}:`, ...wordsOf(output)].join("\n  ")),
    "Mend what is named above, then run the command again.",
    { remote: label },
  );

/** `porcelain` is the report on each ref, whose bracketed status is the same in every language. */
export function readPushFailure(porcelain: string, stderr: string): { verdict: PushVerdict; output: string } {
  const statuses = [...new Set(porcelain.match(/(?<=^!\t.*\t).*$/gm) ?? [])];
  const causes = statuses.filter((status) => !BYSTANDER.test(status));
  const reasons = causes.length > 0 ? causes : statuses;
  return { verdict: verdictOf(reasons, wordsOf(stderr)), output: [stderr, ...reasons].join("\n") };
}

function verdictOf(reasons: readonly string[], words: readonly string[]): PushVerdict {
  if (reasons.some((reason) => reason.startsWith("[remote rejected]")))
    return reasons.every((reason) => RIVAL.test(reason)) ? "busy" : "refused";
  if (reasons.some((reason) => reason.startsWith("[rejected]"))) return "stale";
  const saidWhy = words.some((line) => !NO_CONTACT.test(line) && !DROPPED.test(line));
  const turnedAway = saidWhy && words.some((line) => NO_CONTACT.test(line));
  return turnedAway || words.some((line) => NEVER_ADMITTED.test(line)) ? "unreached" : "unknown";
}
