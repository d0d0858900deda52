// A check finds the changes staged on the commit that they would land on, as a pre-commit hook would. Its workspace
// is a view of the new tree, so only HEAD has to go back. Git does that inside the sandbox, where it sees all objects.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodePath } from "../../base/paths.js";
import type { Context } from "../../context/context.js";
import { identityLine, OWN_IDENTITY } from "../../git/commit.js";
import { GITLINK } from "../../git/tree.js";
import { diffCommits } from "../../git/tree-walk.js";
import { Scope } from "../../scope/scope.js";
import { packObjects } from "../../workspace/given-objects.js";
import { BRANCH } from "../../workspace/own-repository.js";
import type { Job } from "../job-plan/job.js";

const EDITS = ".git/awbs-staging";

/** The words that run `command` once `prepareStaging`'s edits have been taken off HEAD. */
export function afterStaging({ now }: Context, parent: string, command: readonly string[]): string[] {
  const header = `commit ${BRANCH}\ncommitter ${identityLine(OWN_IDENTITY, now())}\ndata <<END\nView of ${parent}\nEND`;
  const stream = `echo '${header}'; echo "M 040000 $(git rev-parse 'HEAD^{tree}') \\"\\""; cat ${EDITS}`;
  const script = `{ ${stream}; } | git -c core.fsync=none fast-import --quiet --force && rm ${EDITS} && exec "$@"`;
  return ["/bin/sh", "-c", script, "check", ...command];
}

/** In C's quotes, which hold any byte. */
const quoted = (path: string): string =>
  `"${Array.from(encodePath(path), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}"`;

/** Gives the workspace the old versions of the changed files that it shows, and the edits that bring them back. */
export async function prepareStaging(
  { repo }: Context,
  { record, manifest }: Job,
  parent: string,
): Promise<void> {
  const scope = new Scope(manifest.scope);
  const changes = (await diffCommits(repo.objects, parent, manifest.baseCommit)).filter(({ path }) =>
    scope.shows(path),
  );
  const blobs = changes.flatMap(({ before }) => (before && before.mode !== GITLINK ? before.oid : []));
  await packObjects(repo, join(record.path, ".git/objects"), [...new Set(blobs)]);
  const deletions = changes.flatMap(({ path, before }) => (before ? [] : `D ${quoted(path)}\n`));
  const writes = changes.flatMap(({ path, before }) =>
    before ? `M ${before.mode} ${before.oid} ${quoted(path)}\n` : [],
  );
  writeFileSync(join(record.path, EDITS), [...deletions, ...writes].join(""));
}
