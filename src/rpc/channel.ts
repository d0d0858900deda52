// Frames over a pair of streams: one byte for the kind, four for the length, then the payload.
import type { Readable, Writable } from "node:stream";
import { AwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";

export const FRAME = { envelope: 1, message: 2, data: 3, end: 4, pulse: 5 } as const;
type Kind = (typeof FRAME)[keyof typeof FRAME];

const MEBIBYTE = 1024 * 1024;
const MOST_BYTES: Record<Kind, number> = { 1: 1024, 2: 256 * MEBIBYTE, 3: MEBIBYTE, 4: 0, 5: 0 };
const MOST_DATA_BYTES = 64 * 1024 * MEBIBYTE;
const HEAD_BYTES = 5;
const PULSE_MS = 5000;
/** Silence is counted in ticks, so that a pause of this process is not blamed on the other. */
const SILENT_PULSES = 12;
const EMPTY = Buffer.alloc(0);

export const protocolError = (problem: string): AwbsError =>
  new AwbsError(
    "E_USAGE",
    `That is not the authority's protocol: ${problem}.`,
    "Use the same version of git-awbs at both ends, and let nothing else write to the connection.",
  );

const lost = (problem: string): AwbsError =>
  new AwbsError("E_AUTHORITY_UNAVAILABLE", `The connection ${problem}.`, "Run the command again.");

export class Channel {
  private readonly chunks: AsyncIterator<Buffer>;
  private unread: Buffer = EMPTY;
  private failure: AwbsError | undefined;
  private interrupt: ((error: AwbsError) => void) | undefined;
  private pulse: NodeJS.Timeout | undefined;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {
    this.chunks = input.iterator({ destroyOnReturn: false });
    // A broken stream shows in the next read or write.
    for (const stream of [input, output]) stream.on("error", () => undefined);
  }

  /** False when the other end has left between two frames. */
  async hasMore(): Promise<boolean> {
    while (this.unread.length === 0) {
      const next = await this.patiently(this.chunks.next());
      if (next.done) return false;
      this.unread = next.value;
    }
    return true;
  }

  /** The next frame, which must be one of `kinds`. Its length is checked before any of it is read. */
  async read(...kinds: Kind[]): Promise<{ kind: Kind; payload: Buffer }> {
    for (;;) {
      const head = await this.take(HEAD_BYTES);
      const kind = kinds.find((wanted) => wanted === head[0]);
      if (kind === undefined) throw protocolError(`a frame of kind ${head[0]} is out of place`);
      const length = head.readUInt32BE(1);
      if (length > MOST_BYTES[kind]) throw tooLarge(kind);
      if (kind !== FRAME.pulse) return { kind, payload: await this.take(length) };
    }
  }

  async write(kind: Kind, payload: Buffer = EMPTY): Promise<void> {
    if (payload.length > MOST_BYTES[kind]) throw tooLarge(kind);
    if (kind !== FRAME.data) this.stopPulse();
    await this.patiently(
      new Promise<void>((resolve, reject) =>
        this.put(kind, payload, (error) => (error ? reject(error) : resolve())),
      ),
    );
  }

  async *readData(): AsyncGenerator<Buffer> {
    for (let total = 0; total <= MOST_DATA_BYTES;) {
      const { kind, payload } = await this.read(FRAME.data, FRAME.end, FRAME.pulse);
      if (kind === FRAME.end) return;
      total += payload.length;
      yield payload;
    }
    throw limitError("The size in bytes of a transfer", MOST_DATA_BYTES);
  }

  async writeData(source: AsyncIterable<Buffer>): Promise<void> {
    this.startPulse();
    for await (const chunk of source) {
      for (let at = 0; at < chunk.length; at += MEBIBYTE)
        await this.write(FRAME.data, chunk.subarray(at, at + MEBIBYTE));
    }
    await this.write(FRAME.end);
  }

  /** Tells the other end that this one has not stalled, until it writes anything but data. */
  startPulse(): void {
    this.pulse ??= setInterval(() => this.put(FRAME.pulse, EMPTY), PULSE_MS).unref();
  }

  /** Ends the output and drains the input. Closing at once could make the other end fail before it reads our last frame. */
  async hangUp(): Promise<void> {
    this.output.end();
    do this.unread = EMPTY;
    while (await this.hasMore().catch(() => false));
  }

  close(reason = lost("was closed")): void {
    this.stopPulse();
    this.failure ??= reason;
    this.interrupt?.(this.failure);
    this.input.destroy();
    this.output.destroy();
  }

  private stopPulse(): void {
    clearInterval(this.pulse);
    this.pulse = undefined;
  }

  private put(kind: Kind, payload: Buffer, done?: (error?: Error | null) => void): void {
    const head = Buffer.of(kind, 0, 0, 0, 0);
    head.writeUInt32BE(payload.length, 1);
    this.output.write(Buffer.concat([head, payload]), done);
  }

  private async take(length: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    for (let missing = length; missing > 0; missing -= parts.at(-1)!.length) {
      if (!(await this.hasMore())) throw lost("ended early");
      parts.push(this.unread.subarray(0, missing));
      this.unread = this.unread.subarray(missing);
    }
    return Buffer.concat(parts);
  }

  private async patiently<T>(step: Promise<T>): Promise<T> {
    let ticks = 0;
    const timer = setInterval(
      () => ++ticks >= SILENT_PULSES && this.close(lost("fell silent for a minute")),
      PULSE_MS,
    );
    try {
      return await new Promise<T>((resolve, reject) => {
        this.interrupt = reject;
        if (this.failure) reject(this.failure);
        step.then(resolve, () => reject(lost("broke")));
      });
    } finally {
      clearInterval(timer);
    }
  }
}

const tooLarge = (kind: Kind): AwbsError => limitError("The size in bytes of a frame", MOST_BYTES[kind]);
