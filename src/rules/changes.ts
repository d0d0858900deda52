import { getOrCreate } from "../base/collections.js";
import { hashJson } from "../base/hash.js";
import { LIMITS } from "../base/limits.js";
import { nameOf } from "../base/paths.js";
import type { Change } from "../format/types.js";
import type { Objects } from "../git/objects.js";
import { diffTrees, type FileChange } from "../git/tree-walk.js";

/** `changes` are sorted by path. A name that is not UTF-8 cannot land, but must still count in the id. */
export function changesetIdOf(chainId: string, viewId: string, changes: readonly FileChange[]): string {
  const version = (file: FileChange["after"]): string | null => file && `${file.mode} ${file.oid}`;
  return hashJson([
    chainId,
    viewId,
    changes.map(({ path, before, after }) => [path, version(before), version(after)]),
  ]);
}

/** The difference between two trees, of which the second may come from anywhere. */
export const changesBetween = (objects: Objects, base: string, proposed: string): Promise<FileChange[]> =>
  diffTrees(objects, base, proposed, { limit: LIMITS.changesPerChangeset });

/** The changes as people read them: a deleted file whose exact content reappears is one rename. */
export function describeChanges(changes: readonly FileChange[]): Change[] {
  const sources = renameSources(changes);
  const moved = new Set(sources.values());
  return changes
    .filter((change) => !moved.has(change))
    .map((change): Change => {
      const { path, before, after } = change;
      const source = sources.get(change);
      if (source)
        return { path, kind: "rename", from: source.path, oldMode: source.before!.mode, mode: after!.mode };
      return {
        path,
        kind: before ? (after ? "modify" : "delete") : "add",
        oldMode: before?.mode ?? null,
        mode: after?.mode ?? null,
      };
    });
}

/** Among files with equal content, those that kept their name are paired first. */
function renameSources(changes: readonly FileChange[]): Map<FileChange, FileChange> {
  const sources = new Map<FileChange, FileChange>();
  const taken = new Set<FileChange>();
  for (const label of [nameOf, (): string => ""]) {
    const deleted = new Map<string, FileChange[]>();
    for (const change of changes.toReversed()) {
      if (!change.after && !taken.has(change))
        getOrCreate(deleted, change.before!.oid + label(change.path), () => []).push(change);
    }
    for (const change of changes) {
      const source =
        change.before || sources.has(change)
          ? undefined
          : deleted.get(change.after!.oid + label(change.path))?.pop();
      if (!source) continue;
      sources.set(change, source);
      taken.add(source);
    }
  }
  return sources;
}
