// Names a process so that another can tell later whether it still runs, even once its pid is reused.
import { readFileSync, readlinkSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { hasCode } from "../base/errors.js";
import { sha256 } from "../base/hash.js";

function fromProc(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** The state and start time that Linux gives; empty on other systems. */
function describe(pid: number): { state: string; started: string } {
  const stat = fromProc(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state: fields[0] ?? "", started: fields[19] ?? "" };
}

const linuxBoot = (): string => fromProc(() => readFileSync("/proc/sys/kernel/random/boot_id", "latin1"));

let thisBoot: string | undefined;

/** Differs after a reboot. Outside Linux it is the minute of the boot. */
export const bootId = (): string =>
  (thisBoot ??= linuxBoot().trim() || `${Math.round((Date.now() / 1000 - uptime()) / 60)}`);

let own: { place: string; boot: string; name: string } | undefined;

function self(): NonNullable<typeof own> {
  if (own) return own;
  const place = sha256(hostname() + fromProc(() => readlinkSync("/proc/self/ns/pid"))).slice(0, 8);
  const boot = linuxBoot().slice(0, 8);
  return (own = { place, boot, name: [process.pid, describe(process.pid).started, boot, place].join("_") });
}

/** Safe in a file name, and free of dots. */
export const processName = (): string => self().name;

export const pidOf = (name: string): number => Number.parseInt(name, 10);

/** "unknown" for a process of another machine or container. */
export function processState(name: string): "running" | "gone" | "unknown" {
  if (name === processName()) return "running";
  const [, started, boot, place] = name.split("_");
  if (place !== self().place) return "unknown";
  if (boot !== self().boot) return "gone";
  try {
    process.kill(pidOf(name), 0);
  } catch (error) {
    if (!hasCode(error, "EPERM")) return "gone";
  }
  const now = describe(pidOf(name));
  return now.state === "Z" || (now.started !== "" && now.started !== started) ? "gone" : "running";
}
