// Kills a command of ours with SIGKILL at a chosen step. Each returns whether the command got there.

/** As it is about to rename something to a path that fits the regular expression `matches`. */
export function killAtRename(place, matches, args) {
  const script = `const fs = require("node:fs"), rename = fs.renameSync;
    fs.renameSync = (from, to) => (${matches}.test(to) && process.kill(process.pid, "SIGKILL"), rename(from, to));`;
  const preload = place.world.place(place.world.freshPath("preload")).write({ "kill.cjs": script });
  const env = { NODE_OPTIONS: `--require ${preload.path("kill.cjs")}` };
  return place.run("git-awbs", args, { env }).signal === "SIGKILL";
}

/** A directory with a `git` that runs the shell `command` first when its arguments hold `words`. */
export function gitWrapper(world, words, command) {
  const script = `#!/bin/sh\ncase "$*" in *"${words}"*) ${command};; esac\nPATH=\${PATH#*:} exec git "$@"\n`;
  return world.place(world.freshPath("bin")).write({ git: { executable: script } }).dir;
}

/** As it starts a Git whose arguments hold `words`. */
export function killAtGit(place, words, args) {
  const { world } = place;
  const env = { PATH: `${gitWrapper(world, words, "kill -9 $PPID; exit 1")}:${world.env.PATH}` };
  return place.run("git-awbs", args, { env }).signal === "SIGKILL";
}
