// Prepares all that a refresh will put into a workspace, in a directory that is ours alone.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onDisk, parentOf } from "../../base/paths.js";
import type { RefreshStep, WorkspaceConflict } from "../../format/types.js";
import { checkoutFiles } from "../../git/convert.js";
import { mergeWithFiles } from "../../git/merge-file.js";
import type { Repository } from "../../git/repository.js";
import { EXECUTABLE, isRegular, type TreeFile } from "../../git/tree.js";
import { lstat, makeDirectory, move } from "../../system/files.js";
import { NO_FILE_NOTE, noteFor, OUR_SIDE } from "../../workspace/conflicts.js";
import type { RefreshPlan } from "../refresh-journal/plan.js";

interface StagedRefresh {
  steps: RefreshStep[];
  merged: string[];
  conflicts: WorkspaceConflict[];
}

interface Successor extends Record<"files" | "attributes", readonly TreeFile[]> {
  /** The workspace. */
  root: string;
  /** That of the new commit. */
  tree: string;
}

/** Writes the file of each step under `stage`, at its own path. */
export async function stageFiles(
  repo: Repository,
  stage: string,
  { root, tree, files, attributes }: Successor,
  { steps, overlaps }: RefreshPlan,
): Promise<StagedRefresh> {
  const staged: StagedRefresh = { steps: [...steps], merged: [], conflicts: [] };
  const mergeable = overlaps.filter(({ ours }) => isRegular(ours));
  const merges = mergeable.length > 0 ? await mergeWithFiles(repo, root, tree, mergeable, OUR_SIDE) : [];
  const texts = new Map(merges.filter(({ content }) => content).map((merge) => [merge.path, merge]));
  const shown = overlaps.filter(
    ({ path, after, blocker }) => !texts.has(path) && blocker === path && isRegular(after),
  );
  const wanted = new Set(
    [...steps.filter(({ action }) => action === "write"), ...shown].map(({ path }) => path),
  );
  makeDirectory(stage);
  await checkoutFiles(
    repo,
    stage,
    files.filter(({ path }) => wanted.has(path)),
    attributes,
  );

  // A merge replaces the only copy of an edit, so it must be on the disk first.
  const write = (path: string, content: string | Buffer, mode?: number): void => {
    makeDirectory(onDisk(stage, parentOf(path)));
    writeFileSync(onDisk(stage, path), content, { mode, flush: true });
  };
  for (const { path, before, after, ours, blocker, expected } of overlaps) {
    const text = texts.get(path);
    if (text) {
      const { mode } = ours!.mode === before?.mode ? after! : ours!;
      write(path, text.content!, mode === EXECUTABLE ? 0o777 : 0o666);
      staged.steps.push({ path, action: "merge", expected });
      if (text.clean) staged.merged.push(path);
      else staged.conflicts.push({ path });
      continue;
    }
    const note = noteFor(blocker);
    staged.conflicts.push({ path, note });
    if (lstat(onDisk(stage, note))) continue;
    if (wanted.has(path)) move(join(stage, path), join(stage, note));
    else write(note, NO_FILE_NOTE);
    const earlier = lstat(onDisk(root, note));
    staged.steps.push({
      path: note,
      action: "merge",
      expected: earlier ? { ctimeMs: earlier.ctimeMs, ino: earlier.ino, size: earlier.size } : null,
    });
  }
  return staged;
}
