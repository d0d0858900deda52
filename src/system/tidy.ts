import { hasCode } from "../base/errors.js";

const isDiskFailure = (error: unknown): boolean => hasCode(error, "ENOSPC", "EDQUOT", "EROFS", "EIO");

/** For tidying up after work whose outcome a failing disk must not hide. A later command clears what is left. */
export function tidyUp(tidy: () => unknown): void {
  try {
    tidy();
  } catch (error) {
    if (!isDiskFailure(error)) throw error;
  }
}

/** The same for several steps, in order. None is skipped because another has failed. */
export async function tidyUpAll(steps: readonly (() => unknown)[]): Promise<void> {
  const errors: unknown[] = [];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      if (!isDiskFailure(error)) errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** Calls `tidy` if this process exits, or a signal ends it, before the returned function is called. */
export function tidyUpAtExit(tidy: () => void): () => void {
  const atExit = (): void => tidyUp(tidy);
  const forget = (): void => {
    process.off("exit", atExit);
    for (const name of ENDING_SIGNALS) process.off(name, atSignal);
  };
  const atSignal = (name: NodeJS.Signals): void => {
    // Whoever else listens decides whether the process ends.
    if (process.off(name, atSignal).listenerCount(name) > 0) return;
    atExit();
    forget();
    process.kill(process.pid, name);
  };
  process.on("exit", atExit);
  for (const name of ENDING_SIGNALS) process.prependListener(name, atSignal);
  return forget;
}
