// The shell text that mounts the view, enters the sandbox and becomes the command.
import { join } from "node:path";
import { shellWord } from "../base/text.js";
import { bubblewrap } from "./bubblewrap.js";
import type { Confinement } from "./confinement.js";
import { HEAR_SIGNALS } from "./probe.js";
import { seatbelt } from "./seatbelt.js";

export interface Start {
  script: string;
  /** What the sandbox adds to the environment. */
  env: NodeJS.ProcessEnv;
}

const line = (words: readonly string[]): string => words.map(shellWord).join(" ");

export const unconfined = (directory: string, command: readonly string[]): Start => ({
  script: `cd ${shellWord(directory)} && exec ${line(["/usr/bin/env", "--", ...command])}`,
  env: {},
});

/** `mount` is the words that mount the view, if it is not a copy. `path` is the command's PATH. */
export function confined(
  confinement: Confinement,
  mount: readonly string[],
  command: readonly string[],
  path: string,
): Start {
  if (process.platform === "darwin") {
    const { words, env } = seatbelt(confinement);
    return { ...unconfined(join(confinement.place, confinement.directory), [...words, ...command]), env };
  }
  const { words, env, extraInput } = bubblewrap(confinement);
  const script = [
    // A signal is for the command. Bubblewrap would die of it, and take the command along before it could tidy up.
    "trap '' INT TERM HUP QUIT",
    // The command's own PATH must not choose the programs that confine it.
    `PATH=${shellWord(confinement.host.PATH ?? "")}`,
    ...(extraInput ? [`exec 3<${shellWord(extraInput)}`] : []),
    `exec ${line([...mount, ...words, "--setenv", "PATH", path, "--unsetenv", "OLDPWD", ...HEAR_SIGNALS, ...command])}`,
  ];
  return { script: script.join("\n"), env };
}
