import { AwbsError } from "./errors.js";
import { limitError, LIMITS } from "./limits.js";
import { printable } from "./text.js";

const UNIT_MS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const PART = /(\d+(?:\.\d+)?)\s*(ms|[smhdw])\s*/g;

/** "90s", "1h30m" or "7d" in milliseconds. */
export function parseDuration(text: string): number {
  let total = 0;
  const rest = text.trim().replace(PART, (_, amount: string, unit: keyof typeof UNIT_MS) => {
    total += Number(amount) * UNIT_MS[unit];
    return "";
  });
  if (rest === "" && total > LIMITS.durationDays * UNIT_MS.d)
    throw limitError(
      `The number of days in "${printable(text)}"`,
      LIMITS.durationDays,
      "Give a shorter time, such as 7d.",
    );
  if (rest === "" && total >= 1) return Math.round(total);
  throw new AwbsError(
    "E_USAGE",
    `"${printable(text)}" is not a duration.`,
    "Give a number and a unit, such as 45s, 90m, 12h or 7d.",
  );
}

/** The largest whole unit: "3h". */
export function formatDuration(ms: number): string {
  const unit = (["d", "h", "m"] as const).find((name) => ms >= UNIT_MS[name]) ?? "s";
  return `${Math.max(0, Math.floor(ms / UNIT_MS[unit]))}${unit}`;
}
