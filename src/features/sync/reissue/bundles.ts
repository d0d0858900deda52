// The landings of an archived fork, as changesets that can land in any order.
import { getOrCreate } from "../../../base/collections.js";
import { ancestorsOf, byPath } from "../../../base/paths.js";
import type { FileEdit } from "../../../git/tree-walk.js";
import { isLanding, type Head } from "../../../ledger/entry.js";
import { branchOf, type Landing } from "../../../ledger/operation-types.js";

export interface Bundle {
  /** Oldest first. */
  landings: { head: Head; operation: Landing }[];
  /** What they made of each path in the end, sorted by path. */
  edits: FileEdit[];
}

/** Landings that touch one path, or a path and a directory above it, build on each other and stay together. */
export function bundleLandings(entries: readonly Head[]): Bundle[] {
  const landings = entries.flatMap((head) =>
    // What landed on a branch is still there.
    isLanding(head.entry.operation) && !branchOf(head.entry.operation)
      ? [{ head, operation: head.entry.operation }]
      : [],
  );
  const leaders = landings.map((_, index) => index);
  const leaderOf = (index: number): number => {
    while (leaders[index] !== index) index = leaders[index] = leaders[leaders[index]!]!;
    return index;
  };
  const touchedBy = new Map<string, number>();
  landings.forEach(({ operation }, index) =>
    operation.changes.forEach(({ path }) => touchedBy.set(path, index)),
  );
  landings.forEach(({ operation }, index) => {
    for (const related of operation.changes.flatMap(({ path }) => [path, ...ancestorsOf(path)])) {
      const other = touchedBy.get(related);
      if (other !== undefined) leaders[leaderOf(index)] = leaderOf(other);
    }
  });
  const groups = new Map<number, Bundle["landings"]>();
  landings.forEach((landing, index) => getOrCreate(groups, leaderOf(index), () => []).push(landing));
  return Array.from(groups.values(), (group) => {
    const last = new Map(
      group.flatMap(({ operation }) => operation.changes.map(({ path, after }) => [path, after])),
    );
    const edits = Array.from(last, ([path, after]) => ({
      path,
      after: after && { mode: after.mode, oid: after.oid },
    }));
    return { landings: group, edits: edits.sort(byPath) };
  });
}
