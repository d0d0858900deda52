import { which } from "./programs.js";

export const STRACE = which("strace");

/** Runs a command of ours, and kills it with SIGKILL as it is about to rename `path`. Returns whether it got there. */
export function killAtRename(place, path, args, nth = 1) {
  const renames = "?rename,renameat,renameat2";
  const inject = ["-P", path, "-e", `trace=${renames}`, "-e", `inject=${renames}:signal=KILL:when=${nth}`];
  return place.run(STRACE, ["-qq", ...inject, "git-awbs", ...args]).signal === "SIGKILL";
}

/** Runs a command of ours, and kills it with SIGKILL as it starts a Git whose arguments hold `words`. */
export function killAtGit(place, words, args) {
  const { world } = place;
  const script = `#!/bin/sh\ncase "$*" in *"${words}"*) kill -9 $PPID; exit 1;; esac\nPATH=\${PATH#*:} exec git "$@"\n`;
  const wrapper = world.place(world.freshPath("bin")).write({ git: { executable: script } });
  return (
    place.run("git-awbs", args, { env: { PATH: `${wrapper.dir}:${world.env.PATH}` } }).signal === "SIGKILL"
  );
}
