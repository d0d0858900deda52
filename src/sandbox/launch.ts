// Starts the command in a session of its own, so that it cannot type into the user's terminal, and relays its output and signals.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { isatty } from "node:tty";
import { shellWord } from "../base/text.js";
import type { ErrorReport, PublishedPort, RunRecord } from "../format/types.js";
import { ENDING_SIGNALS } from "../system/tidy.js";
import { signalCommand } from "./command-process.js";
import { confinedInput } from "./input.js";
import { Output } from "./output.js";
import { suspendWith, withoutTerminal } from "./suspension.js";
import { CommandTerminal } from "./terminal.js";

/** How the command is joined to its caller. By default it has no input, and its output goes to the log alone. */
export interface Attachment {
  stdout?: Writable | undefined;
  stderr?: Writable | undefined;
  /** Give it this process's standard input, terminal and signals. */
  foreground?: boolean | undefined;
  /** Aborting sends it SIGTERM, and SIGKILL five seconds later. */
  signal?: AbortSignal | undefined;
  /** Called just before it starts. */
  onStart?: ((started: Started) => void) | undefined;
}

export interface Started {
  viewId: string;
  /** The file that gets the output. */
  log: string;
  published: PublishedPort[];
  /** What was chosen for the user, such as a profile, and what is wrong so far. The result repeats the warnings. */
  notices: string[];
  warnings: ErrorReport[];
}

export interface Launch {
  /** Shell text that ends by executing the command. */
  script: string;
  env: NodeJS.ProcessEnv;
  /** The caller's environment, in which our own tools are found. */
  host: NodeJS.ProcessEnv;
  stage: string;
  started: Started;
  sandboxed: boolean;
}

export interface Ended {
  run: RunRecord;
  interrupted: NodeJS.Signals | null;
}

/** The named pipes that the stage must have. Node's own pipes are sockets, which a command could not open as /dev/stdout. */
export const LAUNCH_PIPES = ["out", "err", ...CommandTerminal.PIPES];

const SIGNALS_BEFORE_KILL = 3;
const KILL_AFTER_MS = 5000;

export async function launch(
  { script, env, host, stage, started, sandboxed }: Launch,
  attachment: Attachment,
): Promise<Ended> {
  const { stdout, stderr, foreground, signal, onStart } = attachment;
  const shell = env.SHELL === undefined ? "unset SHELL" : `SHELL=${shellWord(env.SHELL)}`;
  writeFileSync(join(stage, "start"), `echo $$ >pid\n${shell}\n${script}\n`, { mode: 0o600 });
  const isTerminal = (stream: Writable | undefined): boolean =>
    !!stream && "isTTY" in stream && !!stream.isTTY;
  const onTerminal = foreground && isatty(0) && isTerminal(stdout) && isTerminal(stderr);
  const terminal = onTerminal ? CommandTerminal.prepare(stage, host) : undefined;
  const [program, ...args] = terminal?.words ?? ["/bin/sh", "start"];
  const input = !foreground ? "ignore" : sandboxed ? await confinedInput(stage) : "inherit";
  const output = new Output(started.log);
  const pipes = [output.open(join(stage, "out"), stdout), output.open(join(stage, "err"), stderr)];
  onStart?.(started);
  const startedAt = performance.now();
  const child = spawn(program!, args, {
    cwd: stage,
    env: { ...env, SHELL: "/bin/sh" },
    detached: !terminal,
    stdio: [input, ...pipes],
  });
  for (const pipe of pipes) closeSync(pipe);
  if (typeof input === "number") closeSync(input);
  terminal?.attach(child);
  const stopSuspending = foreground ? suspendWith(terminal ?? withoutTerminal(stage)) : undefined;

  const send = (name: NodeJS.Signals): void => void (signalCommand(stage, name) || child.kill(name));
  const received: NodeJS.Signals[] = [];
  const interrupt = (name: NodeJS.Signals): void => {
    send(received.push(name) > SIGNALS_BEFORE_KILL ? "SIGKILL" : name);
    terminal?.wake();
  };
  let timer: NodeJS.Timeout | undefined;
  const abort = (): void => {
    interrupt("SIGTERM");
    timer = setTimeout(send, KILL_AFTER_MS, "SIGKILL");
  };
  const forwarded = foreground ? ENDING_SIGNALS : [];
  for (const name of forwarded) process.on(name, interrupt);
  if (signal?.aborted) abort();
  else signal?.addEventListener("abort", abort);
  let [status, killedBy]: [number | null, NodeJS.Signals | null] = [null, null];
  let outputHash: string;
  try {
    [status, killedBy] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
  } finally {
    // A process that the command left running would go on changing the files that are about to be collected.
    send("SIGKILL");
    clearTimeout(timer);
    stopSuspending?.();
    const typed = await terminal?.close();
    if (typed) received.push(typed);
    signal?.removeEventListener("abort", abort);
    outputHash = await output.finish();
    for (const name of forwarded) process.off(name, interrupt);
  }
  const exitStatus = status ?? 128 + constants.signals[killedBy!];
  return {
    run: { exitStatus, durationMs: Math.round(performance.now() - startedAt), outputHash },
    interrupted: received[0] ?? null,
  };
}
