import { once } from "node:events";
import { fstatSync, writeFileSync } from "node:fs";
import { AwbsError, hasCode } from "../base/errors.js";
import type { Progress } from "../base/progress.js";
import { printable, printableLines } from "../base/text.js";
import * as hints from "../hints/index.js";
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
  /** How many programs may have a prompt on the line, which drawing would erase. */
  private prompters = 0;
  private timer: NodeJS.Timeout | undefined;
  private readonly writesToFile = fstatSync(process.stdout.fd).isFile();
  private isBroken = false;

  /** The command goes on when its output fails, so that no write to the database stops halfway. */
  constructor(private readonly onLostOutput: (error: AwbsError) => void) {
    process.stdout.on("error", (error) => this.lose(error));
    process.stderr.on("error", () => undefined);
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
    if (progress.mayPrompt !== undefined) this.prompters += progress.mayPrompt ? 1 : -1;
    if (!this.progress) return;
    if (progress.mayPrompt && this.drawnAt > 0) {
      process.stderr.write(CLEAR_LINE);
      this.drawnAt = 0;
    }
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
    if (stream === process.stdout) this.send(text);
    else stream.write(text);
  }

  printJson(value: object, indent: number | undefined = process.stdout.isTTY ? 2 : undefined): void {
    this.stopProgress();
    this.send(`${printableLines(JSON.stringify(value, null, indent))}\n`);
  }

  /** Bytes as they are, at the reader's pace. False once the reader has left. */
  async write(bytes: Uint8Array | string): Promise<boolean> {
    this.stopProgress();
    if (this.send(bytes)) return true;
    return (
      !this.isBroken &&
      once(process.stdout, "drain").then(
        () => true,
        () => false,
      )
    );
  }

  /** Whether there is room for more. */
  private send(bytes: Uint8Array | string): boolean {
    if (this.isBroken || bytes.length === 0) return !this.isBroken;
    if (!this.writesToFile) return process.stdout.write(bytes);
    try {
      // Node's stream takes a write that only partly fits on the disk for a whole one.
      writeFileSync(process.stdout.fd, bytes);
    } catch (error) {
      process.stdout.emit("error", error);
    }
    return !this.isBroken;
  }

  private lose(error: Error): void {
    if (this.isBroken) return;
    this.isBroken = true;
    // A reader that closes the pipe, as `head` does, is no failure.
    if (hasCode(error, "EPIPE", "ECONNRESET")) return;
    this.onLostOutput(
      new AwbsError("E_IO", `The output is incomplete: ${error.message}.`, hints.makeRoomForOutput()),
    );
  }

  private drawProgress(): void {
    const now = performance.now();
    if (!this.progress || this.prompters > 0 || now < QUIET_MS || now - this.drawnAt < REDRAW_MS / 2) return;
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
