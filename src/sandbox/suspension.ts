// Ctrl-Z and `fg`. The command is in another session, so the user's shell can stop and continue it only through us.
import { signalCommand } from "./command-process.js";

/** How long to wait for the command's last output, such as "suspended", to reach the terminal. */
const DRAIN_MS = 50;

export interface Pausable {
  pause(): void;
  /** Gives the terminal back to the user's shell. */
  release?(): void;
  resume(): void;
}

export const withoutTerminal = (stage: string): Pausable => ({
  pause: () => void signalCommand(stage, "SIGSTOP"),
  resume: () => void signalCommand(stage, "SIGCONT"),
});

/** Until the returned function is called, SIGTSTP suspends `command` together with this process. */
export function suspendWith(command: Pausable): () => void {
  let pending: NodeJS.Timeout | undefined;
  const suspend = (): void => {
    command.release?.();
    process.off("SIGTSTP", onSignal);
    // The shell waits for `git`, so the whole group must stop. The call returns when the group is continued.
    process.kill(0, "SIGTSTP");
    process.on("SIGTSTP", onSignal);
    command.resume();
    pending = undefined;
  };
  const onSignal = (): void => {
    if (pending) return;
    command.pause();
    pending = setTimeout(suspend, command.release ? DRAIN_MS : 0);
  };
  process.on("SIGTSTP", onSignal);
  return () => {
    clearTimeout(pending);
    process.off("SIGTSTP", onSignal);
  };
}
