// A terminal of the command's own, which `script` relays to the user's. Keys such as Ctrl-C and Ctrl-Z then act on
// that terminal and never reach this process, so two small shells inside it report them.
import { spawnSync, type ChildProcess } from "node:child_process";
import { closeSync, constants, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { firstLine, shellWord } from "../base/text.js";
import { readText } from "../system/files.js";
import { findProgram } from "../system/programs.js";
import { hasStoppedAlone, holdsTerminal, signalCommand } from "./command-process.js";
import type { Pausable } from "./suspension.js";
import { watchForCtrlC } from "./typed-keys.js";

const WATCH_MS = 200;
const RESUME = "resume";
const KEYS = "keys";

/** Shares the command's process group, and notes the signals that the user types. */
const JOB = `echo $$ >group
exec 2>&1
trap 'echo SIGINT >>interrupted' INT
trap 'echo SIGQUIT >>interrupted' QUIT
trap : TERM HUP
/bin/sh start
exit $?
`;

/**
 * Leads the session, as the user's shell would: the kernel stops no job that lacks such a leader. When the job
 * stops, it suspends this process and waits for a line. It recurses because bash leaves a loop when a job stops.
 */
const leaderScript = (dieWithParent: string): string => `set -m
# Dash would announce each stop. Bash does not, and needs this descriptor to find the terminal.
[ "$BASH_VERSION" ] || exec 2>/dev/null
${dieWithParent && "trap : TERM HUP"}
follow() {
  read -r group <group && kill -0 "$group" 2>/dev/null || exit "$1"
  kill -TSTP ${process.pid}
  read -r line <${RESUME}
  fg >/dev/null
  follow $?
}
${dieWithParent} /bin/sh job
follow $?
`;

/** The relay's own log is not wanted. It can copy the typed keys since util-linux 2.35. */
function logWords(script: string, env: NodeJS.ProcessEnv): string[] {
  const { stdout } = spawnSync(script, ["--help"], { env, encoding: "utf8" });
  return stdout?.includes("--log-in") ? ["--log-in", KEYS] : ["/dev/null"];
}

export class CommandTerminal implements Pausable {
  /** The named pipes that the stage must have. */
  static readonly PIPES = [RESUME, KEYS];

  private relay: ChildProcess | undefined;
  private pipe: number | undefined;
  private watcher: NodeJS.Timeout | undefined;
  /** The settings of the user's terminal before the relay changed them. */
  private readonly usersSettings: string;
  /** The relay's settings, while the user's shell has the terminal. */
  private relaysSettings: string | undefined;
  private isPaused = false;
  private readonly wasCtrlCTyped: () => Promise<boolean>;

  private constructor(
    /** The command line that runs the stage's `start` on the new terminal. */
    readonly words: string[],
    private readonly stage: string,
    private readonly host: NodeJS.ProcessEnv,
  ) {
    this.usersSettings = this.stty("-g");
    this.wasCtrlCTyped = watchForCtrlC(join(stage, KEYS));
  }

  /** Undefined if a program that the relay needs is missing. */
  static prepare(stage: string, host: NodeJS.ProcessEnv): CommandTerminal | undefined {
    const [setpriv, script] = [findProgram(host, "setpriv"), findProgram(host, "script")];
    const onMac = process.platform === "darwin";
    if (!onMac && !(setpriv && script)) return undefined;
    // Each process ends with its parent, so that nothing outlives a killed run.
    const dieWithParent = onMac ? [] : [setpriv!, "--pdeathsig", "KILL"];
    const prefix = dieWithParent.map(shellWord).join(" ");
    writeFileSync(join(stage, "job"), JOB);
    writeFileSync(join(stage, "leader"), leaderScript(prefix));
    const words = onMac
      ? ["/usr/bin/script", "-q", "/dev/null", "/bin/sh", "leader"]
      : [...dieWithParent, script!, "-qefc", `exec ${prefix} /bin/sh leader`, ...logWords(script!, host)];
    return new CommandTerminal(words, stage, host);
  }

  attach(relay: ChildProcess): void {
    this.relay = relay;
    this.pipe = openSync(join(this.stage, RESUME), constants.O_RDWR);
    this.watcher = setInterval(() => {
      if (this.isPaused) return;
      if (this.relaysSettings !== undefined) this.takeTerminal();
      // Some programs suspend only themselves.
      else if (hasStoppedAlone(this.stage)) signalCommand(this.stage, "SIGTSTP");
    }, WATCH_MS);
  }

  pause(): void {
    this.isPaused = true;
    signalCommand(this.stage, "SIGSTOP");
  }

  release(): void {
    // The relay blocks the usual signals, and would go on reading what the user types.
    this.relay!.kill("SIGSTOP");
    if (this.relaysSettings !== undefined) return;
    this.relaysSettings = this.stty("-g");
    this.stty(this.usersSettings);
  }

  resume(): void {
    this.isPaused = false;
    this.takeTerminal();
    writeSync(this.pipe!, "\n");
  }

  /** Lets the relay finish even in the background, as it must when the command is being ended. */
  wake(): void {
    clearInterval(this.watcher);
    this.relay!.kill("SIGCONT");
  }

  /** Returns the signal that the user typed, if any. */
  async close(): Promise<NodeJS.Signals | undefined> {
    clearInterval(this.watcher);
    if (this.pipe !== undefined) closeSync(this.pipe);
    const asKey = (await this.wasCtrlCTyped()) ? "SIGINT" : undefined;
    return (firstLine(readText(join(this.stage, "interrupted")) ?? "") as NodeJS.Signals) || asKey;
  }

  /** After `bg` the command works on, and the relay waits for `fg`. */
  private takeTerminal(): void {
    if (!holdsTerminal()) return void this.relay!.kill("SIGSTOP");
    this.stty(this.relaysSettings!);
    this.relaysSettings = undefined;
    this.relay!.kill("SIGCONT");
    // The window may have changed its size meanwhile.
    this.relay!.kill("SIGWINCH");
  }

  private stty(argument: string): string {
    const { stdout } = spawnSync("stty", [argument], { env: this.host, stdio: [0, "pipe", "ignore"] });
    return `${stdout ?? ""}`.trim();
  }
}
