// The command's output on its way to the caller, the log and the hash.
import { createHash } from "node:crypto";
import { closeSync, constants, openSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

const MAX_LOG_BYTES = 256 * 1024 ** 2;
/** How long to wait for output from a process that the command left behind, out of our reach. */
const LINGER_MS = 1000;

export class Output {
  private readonly digest = createHash("sha256");
  private readonly log: number;
  private readonly readers: { socket: Socket; closed: Promise<unknown> }[] = [];
  private room = MAX_LOG_BYTES;

  constructor(logFile: string) {
    this.log = openSync(logFile, "a", 0o600);
  }

  /** Reads the named pipe `fifo`, and returns a descriptor that writes to it. */
  open(fifo: string, destination: Writable | undefined): number {
    const socket = new Socket({
      fd: openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK),
      writable: false,
    });
    socket.on("data", (chunk: Buffer) => this.record(chunk)).on("error", () => undefined);
    // When the reader leaves, the command finds a broken pipe, as it would without us.
    const hangUp = (): void => void socket.destroy();
    if (destination) socket.pipe(destination.once("error", hangUp), { end: false });
    const closed = new Promise((resolve) => socket.once("close", resolve));
    this.readers.push({ socket, closed: closed.then(() => destination?.off("error", hangUp)) });
    return openSync(fifo, constants.O_WRONLY);
  }

  /** Waits for the last of the output, and returns the hash of all of it. */
  async finish(): Promise<string> {
    const closed = Promise.all(this.readers.map((reader) => reader.closed));
    const isWaitingForCaller = (): boolean =>
      this.readers.some(({ socket }) => !socket.destroyed && socket.isPaused());
    do await Promise.race([closed, sleep(LINGER_MS, undefined, { ref: false })]);
    while (isWaitingForCaller());
    for (const { socket } of this.readers) socket.destroy();
    await closed;
    closeSync(this.log);
    return this.digest.digest("hex");
  }

  private record(chunk: Buffer): void {
    this.digest.update(chunk);
    try {
      if (this.room > 0) this.room -= writeSync(this.log, chunk.subarray(0, this.room));
    } catch {
      // A full disk ends the log, not the command.
      this.room = 0;
    }
  }
}
