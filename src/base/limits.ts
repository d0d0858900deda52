import { AwbsError } from "./errors.js";
import { formatNumber } from "./text.js";

/** Limits that no schema states. */
export const LIMITS = {
  pathBytes: 4096,
  nameBytes: 255,
  pathDepth: 256,
  durationDays: 36_500,
  changesPerChangeset: 500_000,
  /** Trees, commits and records are held in memory; file contents are streamed and have no limit. */
  recordBytes: 256 * 1024 * 1024,
} as const;

export function limitError(
  what: string,
  limit: number,
  hint = "Split the work into smaller parts.",
): AwbsError {
  return new AwbsError("E_LIMIT", `${what} is past the limit of ${formatNumber(limit)}.`, hint, {
    limit,
  });
}
