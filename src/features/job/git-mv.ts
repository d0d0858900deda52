// An overlay does not rename a directory that came from the cache. Where the write scope was too large to be copied,
// the command gets a `git` that first has `mv` copy the directories which `git mv` is about to move.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { OWN_DIRECTORY } from "../../sandbox/confinement.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";

const DIRECTORY = join(OWN_DIRECTORY, "git-mv");

const SCRIPT = `#!/bin/sh
lift() (
  while [ "$1" != mv ]; do
    case $1 in
      -C) CDPATH= cd -- "\${2:-.}" && shift 2 || exit ;;
      -c) shift 2 || exit ;;
      -*) shift ;;
      *) exit ;;
    esac
  done
  while shift && [ $# -gt 1 ]; do
    from=\${1%/}
    [ -d "$from" ] && [ ! -L "$from" ] || continue
    case /$from in */. | */..) continue ;; esac
    aside=$from.awbs-moving-$$
    if mv -- "$from" "$aside"; then mv -- "$aside" "$from"; else cp -RPpn -- "$aside/." "$from"; rm -rf -- "$aside"; fi
  done
)
case " $* " in *" mv "*) lift "$@" 2>/dev/null ;; esac
IFS=:
set -f
for directory in $PATH; do
  [ "$directory" != ${DIRECTORY} ] && [ -f "$directory/git" ] && [ -x "$directory/git" ] && exec "$directory/git" "$@"
done
echo "git: not found" >&2
exit 127
`;

export function addGitMv({ stage }: Job, plan: SandboxPlan): void {
  const source = join(stage.directory, "git-mv");
  writeFileSync(source, SCRIPT, { mode: 0o755 });
  plan.mounts.push({ source, target: join(DIRECTORY, "git"), access: "read" });
  plan.prelude.push(`PATH=${DIRECTORY}:$PATH`);
}
