import { once } from "node:events";

/** Resolves when the user or a supervisor stops a command that runs for ever, or when its reader has left. */
export async function untilStopped(): Promise<void> {
  const listening = new AbortController();
  const { signal } = listening;
  await Promise.race([
    ...["SIGINT", "SIGTERM", "SIGHUP"].map((name) => once(process, name, { signal })),
    once(process.stdout, "error", { signal }),
  ]);
  listening.abort();
}
