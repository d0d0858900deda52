import { readdirSync, readFileSync } from "node:fs";

/** Fails when a file holds BAD, or when a `use NAME` line has no `def NAME` line anywhere. */
export const BUILD = `! grep -rn BAD --exclude-dir=.git . &&
  for name in $(grep -rh '^use ' --exclude-dir=.git . | cut -c5-); do
    grep -rqx "def $name" --exclude-dir=.git . || { echo "$name is not defined"; exit 3; }
  done`;

export const addCheck = (repo, script, options) =>
  repo.db.addCheck({ name: "build", command: ["sh", "-c", script], ...options });

/** Collects `files` from a view of their own, and returns the changeset's id. */
export async function propose(repo, files, options) {
  const workspace = await repo.view({ write: ["."], isolation: "file", noGit: true, ...options });
  return (await repo.db.collect({ workspace: workspace.write(files).dir })).changesetId;
}

/** How many times a check has been started in this repository. */
export function checksStarted(repo) {
  if (!repo.has(".git/awbs/runs")) return 0;
  const commands = readdirSync(repo.path(".git/awbs/runs")).filter((name) => name.endsWith(".command"));
  return commands.filter((name) =>
    readFileSync(repo.path(".git/awbs/runs", name), "utf8").includes("fast-import"),
  ).length;
}
