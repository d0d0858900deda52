import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";

/** Whether `child` keeps Node running. An idle helper should not. */
export function holdOpen(child: ChildProcessWithoutNullStreams, hold: boolean): void {
  for (const handle of [child, child.stdin as Socket, child.stdout as Socket, child.stderr as Socket]) {
    if (hold) handle.ref();
    else handle.unref();
  }
}
