// The shell text that mounts the view, enters the sandbox and becomes the command.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../base/text.js";
import { bubblewrap } from "./bubblewrap.js";
import { OWN_DIRECTORY, type Confinement, type Mount } from "./confinement.js";
import { withLocksAtOnce } from "./many-locks.js";
import { seatbelt } from "./seatbelt.js";

export interface Start {
  script: string;
  /** What the sandbox adds to the environment. */
  env: NodeJS.ProcessEnv;
}

/** What runs inside the sandbox. */
export interface Inside {
  /** Lines of shell text that run first. */
  prelude: readonly string[];
  command: readonly string[];
  /** The command's PATH. */
  path: string;
}

/** A Node program that starts a command with no signal ignored, waits for it, and exits as it did. */
const STAND_IN = `
for (const name of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) process.on(name, () => {});
require("child_process")
  .spawn("/usr/bin/env", process.argv.slice(1), { stdio: "inherit" })
  .on("exit", (status, signal) => process.exit(status ?? 128 + require("os").constants.signals[signal]));`;

const line = (words: readonly string[]): string => words.map(shellWord).join(" ");

export const unconfined = (directory: string, command: readonly string[]): Start => ({
  script: `cd ${shellWord(directory)} && exec ${line(["/usr/bin/env", "--", ...command])}`,
  env: {},
});

export function confined(confinement: Confinement, { prelude, command, path }: Inside): Start {
  if (process.platform === "darwin") {
    const { words, env } = seatbelt(confinement);
    return { ...unconfined(confinement.directory, [...words, ...command]), env };
  }
  // Bubblewrap takes only 9,000 arguments, so the command's are in a file.
  const entry: Mount = {
    source: join(confinement.stage, "command"),
    target: join(OWN_DIRECTORY, "command"),
    access: "read",
  };
  const inside = [
    `export PATH=${shellWord(path)}`,
    "unset OLDPWD",
    ...prelude,
    `set -- ${line(command)}`,
    // The command inherits the signals that bubblewrap ignores. No shell can restore them, and only some versions of `env` can.
    '/usr/bin/env --default-signal /bin/sh -c : 2>/dev/null && exec /usr/bin/env --default-signal -- "$@"',
    `exec ${line([process.execPath, "-e", STAND_IN])} -- "$@"`,
  ];
  writeFileSync(entry.source, `${inside.join("\n")}\n`, { mode: 0o600 });
  const { network, mounts, stage } = confinement;
  const view = withLocksAtOnce(confinement.view, stage);
  const { words, env, extraInput } = bubblewrap({ ...confinement, view, mounts: [...mounts, entry] });
  const outer = [...(typeof network === "string" ? [] : network.enter), ...view.outer];
  const script = [
    // Bubblewrap must ignore signals. If it died of one, the command would be killed before it could tidy up.
    "trap '' INT TERM HUP QUIT",
    // The command's own PATH must not choose the programs that confine it.
    `PATH=${shellWord(confinement.host.PATH ?? "")}`,
    ...(extraInput ? [`exec 3<${shellWord(extraInput)}`] : []),
    `exec ${line([...outer, ...words, "/bin/sh", entry.target])}`,
  ];
  return { script: script.join("\n"), env };
}
