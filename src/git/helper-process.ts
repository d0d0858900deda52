import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { AwbsError } from "../base/errors.js";
import { holdOpen } from "../system/hold-open.js";
import { gitFailure, startFailure, type Git } from "./run.js";
import { unreadableOutput } from "./unreadable-output.js";

interface Listener {
  output(chunk: Buffer): void;
  /** The process ended. The next `send` starts another. */
  ended(error: AwbsError, signalled: boolean): void;
}

/** A Git command that serves many requests. While idle it does not keep Node running. */
export class HelperProcess {
  private child: ChildProcessWithoutNullStreams | undefined;
  private corked = false;
  private served = 0;

  constructor(
    private readonly git: Git,
    private readonly args: readonly string[],
    private readonly listener: Listener,
  ) {}

  /** Requests made in one turn of the event loop go out in one write. */
  send(request: string): void {
    const { stdin } = (this.child ??= this.start());
    holdOpen(this.child, true);
    if (!this.corked) {
      this.corked = true;
      stdin.cork();
      process.nextTick(() => {
        this.corked = false;
        stdin.uncork();
      });
    }
    stdin.write(request);
    this.served++;
  }

  /**
   * Git frees little of what it reads, and keeps open the packs that a gc has deleted. So a process that has served
   * `requests` is left to end, and the next request starts another. No answer or transaction may be outstanding.
   */
  retireAfter(requests: number): void {
    if (this.served < requests) return;
    this.child?.stdin.end();
    this.child = undefined;
  }

  /** Starts the process ahead of its first request. */
  warm(): void {
    if (this.child) return;
    this.child = this.start();
    this.idle();
  }

  idle(): void {
    if (this.child && !this.child.stdin.writableEnded) holdOpen(this.child, false);
  }

  /** Gives up on a process whose answers no longer match the requests. */
  abort(): void {
    const { child } = this;
    this.child = undefined;
    child?.kill();
    this.listener.ended(unreadableOutput(this.args[0]!), false);
  }

  async close(): Promise<void> {
    const { child } = this;
    if (!child) return;
    holdOpen(child, true);
    await new Promise((resolve) => child.once("close", resolve).stdin.end());
  }

  private start(): ChildProcessWithoutNullStreams {
    const child = this.git.start(this.args);
    this.served = 0;
    let stderr = "";
    const end = (error: AwbsError, signalled: boolean): void => {
      if (this.child !== child) return;
      this.child = undefined;
      this.listener.ended(error, signalled);
    };
    child.stdout.on("data", (chunk: Buffer) => this.child === child && this.listener.output(chunk));
    child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-4096)));
    child.on("error", (error) => end(startFailure(error), false));
    child.on("close", (_, signal) => end(gitFailure(this.args[0]!, stderr), signal !== null));
    return child;
  }
}
