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

/** Prints what a watch reports until it is stopped. Before its first report, a signal ends the process as usual. */
export async function printUntilStopped<Report>(
  start: (onReport: (report: Report) => void) => Promise<{ close(): Promise<void> }>,
  print: (report: Report) => void,
): Promise<null> {
  let stopped: Promise<void> | undefined;
  const watch = await start((report) => {
    stopped ??= untilStopped();
    print(report);
  });
  await stopped;
  await watch.close();
  return null;
}
