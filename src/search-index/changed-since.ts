import { parseDuration } from "../base/duration.js";
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import type { Repository } from "../git/repository.js";
import type { Change } from "./record.js";

const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;
const EXAMPLES = "Give one such as HEAD~5, 2026-03-01, 2026-03-01T14:00Z or 7d.";

/** Git's `HEAD^{/text}` and `HEAD:path` would let a confined caller test every commit's message, and every path. */
export function refuseSearchingRevision(since = ""): void {
  if (!/[:{]/.test(since) || DATE.test(since.trim())) return;
  throw new AwbsError(
    "E_USAGE",
    `--changed-since "${printable(since)}" is not a date, a duration or the plain name of a commit, which a view needs.`,
    EXAMPLES,
  );
}

/** A test for the changes that came after `typed`: a date (UTC unless it says otherwise), a commit or a duration. */
export async function changedSince(
  repo: Repository,
  typed: string,
  trustedCommit: string,
  now: string,
): Promise<(change: Change) => boolean> {
  const since = typed.trim();
  const [, day, time = "00:00", zone = "Z"] = DATE.exec(since) ?? [];
  // "365d" may also start some commit's id, but Git prints at least seven digits of one.
  const commit = !day && !/^\d{1,5}d$/.test(since) && (await repo.findCommit(since));
  if (commit) {
    const later = new Set(await repo.git.lines(["rev-list", `${commit}..${trustedCommit}`, "--"]));
    return (change) => later.has(change.commit);
  }
  const isDuration = /^\d[\d. smhdw]*[smhdw]$/.test(since);
  const start = isDuration
    ? Date.parse(now) - parseDuration(since)
    : Date.parse(day ? `${day}T${time}${zone}` : "");
  // Date.parse would take 30 February for a day in March.
  const exists = !Number.isNaN(start) && (!day || new Date(day).toISOString().startsWith(day));
  if (exists) return ({ seconds }) => seconds >= Math.floor(start / 1000);
  throw new AwbsError(
    "E_USAGE",
    `--changed-since "${printable(typed)}" is not a commit, a date or a duration.`,
    EXAMPLES,
  );
}
