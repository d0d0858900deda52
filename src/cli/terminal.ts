import { once } from "node:events";
import type { Progress } from "../base/progress.js";
import { printable, printableLines } from "../base/text.js";
import { draw, type Lines } from "./text.js";

const QUIET_MS = 1000;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\u001b[K";

function usesColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY && TERM !== "dumb";
}

/** Standard output and error, with a progress line for whatever takes over a second. */
export class Terminal {
  private progress: Progress | undefined;
  private drawnAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor() {
    // A reader that has left is no reason to stop halfway through a write.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  }

  get colour(): boolean {
    return usesColour(process.stdout);
  }

  startProgress(task: string): void {
    if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
    this.progress = { task };
    this.timer ??= setInterval(() => this.drawProgress(), REDRAW_MS).unref();
  }

  readonly onProgress = (progress: Progress): void => {
    if (!this.progress) return;
    this.progress = progress;
    this.drawProgress();
  };

  /** Call it before handing the terminal to anything else. */
  stopProgress(): void {
    clearInterval(this.timer);
    if (this.progress && this.drawnAt > 0) process.stderr.write(CLEAR_LINE);
    this.progress = this.timer = undefined;
  }

  print(lines: Lines, stream: NodeJS.WriteStream = process.stdout): void {
    this.stopProgress();
    const colour = usesColour(stream);
    const text = lines.map((line) => (line || line === "" ? `${draw(line, colour)}\n` : "")).join("");
    if (text) stream.write(text);
  }

  printJson(value: object, indent: number | undefined = process.stdout.isTTY ? 2 : undefined): void {
    this.stopProgress();
    process.stdout.write(`${printableLines(JSON.stringify(value, null, indent))}\n`);
  }

  /** Bytes as they are, at the reader's pace. False once the reader has left. */
  async write(bytes: Uint8Array | string): Promise<boolean> {
    this.stopProgress();
    if (process.stdout.write(bytes)) return true;
    return (
      !process.stdout.errored &&
      once(process.stdout, "drain").then(
        () => true,
        () => false,
      )
    );
  }

  private drawProgress(): void {
    const now = performance.now();
    if (!this.progress || now < QUIET_MS || now - this.drawnAt < REDRAW_MS / 2) return;
    this.drawnAt = now;
    const { task, done, total } = this.progress;
    const amount =
      done === undefined
        ? ""
        : total
          ? ` ${Math.floor((done / total) * 100)}% (${done}/${total})`
          : ` ${done}`;
    const line = `${printable(task)}${amount} … ${Math.floor(now / 1000)}s`;
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  }
}
