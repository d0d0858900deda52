// Which summaries follow the renames of a landing. The entry records them, so replaying it compares no contents.
import { mapInChunks } from "../base/collections.js";
import { sha256 } from "../base/hash.js";
import { comparePaths, directoriesOf } from "../base/paths.js";
import type { Objects } from "../git/objects.js";
import { directoryAfter, renamesIn, type Rename } from "../git/renames.js";
import { diffTrees, entryAt } from "../git/tree-walk.js";
import type { LedgerState } from "../ledger/state.js";

/** `tree` follows that of `trusted`. Undefined when no summary moves. */
export async function summariesToCarry(
  objects: Objects,
  state: LedgerState,
  trusted: string,
  tree: string,
): Promise<Rename[] | undefined> {
  if (!(await state.tableTree("summaries"))) return undefined;
  const changes = await diffTrees(objects, await objects.treeOf(trusted), tree);
  if (changes.length < 2) return undefined;
  const files = changes.flatMap(({ path, before }) => (before ? path : []));
  const directories = [...directoriesOf(changes.flatMap(({ path, after }) => (after ? [] : path)))];
  const described = new Set<string>();
  await mapInChunks(
    [...files, ...directories],
    async (path) => (await state.blobOf("summaries", sha256(path))) && described.add(path),
  );
  const vacated: string[] = [];
  for (const path of directories)
    if (described.has(path) && !(await entryAt(objects, tree, path))) vacated.push(path);
  if (described.size === 0) return undefined;
  const matters = (path: string): boolean =>
    described.has(path) || vacated.some((above) => path.startsWith(`${above}/`));
  const renames = await renamesIn(objects, changes, matters);
  const carried = renames.filter(({ from }) => described.has(from));
  for (const from of vacated.sort(comparePaths)) {
    const to = directoryAfter(from, renames);
    // A directory that its files merely joined keeps the summary that it has.
    const isFree =
      to && !carried.some((one) => one.to === to) && !(await state.blobOf("summaries", sha256(to)));
    if (isFree) carried.push({ from, to });
  }
  return carried.length > 0 ? carried.sort((left, right) => comparePaths(left.from, right.from)) : undefined;
}
