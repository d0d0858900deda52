// Bringing back an earlier version: a commit on the trusted one that differs from it only at one path.
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { childOf } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { ObjectBatch } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { asDirectory, asFile } from "../../git/tree.js";
import { diffTrees, editTree, entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { notInCommit, versionAt } from "../search/versions.js";

/** The tree of `trusted` with `path` as `commit` had it. A directory also loses the files that it has gained since. */
export async function restoredTree(
  repo: Repository,
  batch: ObjectBatch,
  trusted: string,
  path: string,
  commit: string,
): Promise<string> {
  const version = await versionAt(repo, trusted, path, commit);
  if (!version) throw notInCommit(path, `commit ${shortId(commit)}`);
  const root = await batch.treeOf(trusted);
  const present = await entryAt(batch, root, path);
  if (present && !asDirectory(present) !== !asDirectory(version.entry)) {
    throw new AwbsError(
      "E_CONFLICT",
      `${printable(path)} is a file in one of the two commits and a directory in the other.`,
      hints.moveAsideAndCommit(),
    );
  }
  const directory = asDirectory(version.entry);
  if (!directory) return editTree(batch, root, [{ path, after: asFile(version.entry) }]);
  const changes = await diffTrees(batch, asDirectory(present), directory);
  return editTree(
    batch,
    root,
    changes.map((change) => ({ path: childOf(path, change.path), after: change.after })),
  );
}
