// Tells a slow transfer from a stalled one.
import { truncateSync } from "node:fs";
import { lstat } from "../system/files.js";

const LONGEST_TICK_MS = 1000;

/** Aborts `signal` after a silence. It counts in ticks, so that a pause of this process is not blamed on the remote. */
export class Patience {
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  private readonly timer: NodeJS.Timeout;
  private silentMs = 0;

  /** A write to the file `trace` is a sign of life too. It is emptied as it fills. */
  constructor(seconds: number, trace?: string) {
    const tickMs = Math.min(LONGEST_TICK_MS, seconds * 250);
    this.timer = setInterval(() => {
      if (trace && drain(trace)) this.renew();
      else if ((this.silentMs += tickMs) > seconds * 1000) this.controller.abort();
    }, tickMs);
  }

  readonly renew = (): void => {
    this.silentMs = 0;
  };

  end(): void {
    clearInterval(this.timer);
  }
}

function drain(file: string): boolean {
  try {
    if (!lstat(file)?.size) return false;
    truncateSync(file);
    return true;
  } catch {
    // This runs in a timer, where a thrown error would end the process.
    return false;
  }
}
