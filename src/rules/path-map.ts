import { AwbsError } from "../base/errors.js";
import { ancestorsOf, byPath, directoriesOf, nameOf } from "../base/paths.js";
import { printable } from "../base/text.js";
import type { PathMap } from "../format/types.js";
import type { Objects } from "../git/objects.js";
import { asDirectory } from "../git/tree.js";
import { entryAt, type FileChange, type FileEdit } from "../git/tree-walk.js";
import * as hints from "../hints/index.js";
import { fromContractPath, type Scope } from "../scope/scope.js";
import { changeProblem, collisionOf } from "./contract.js";
import type { Rules } from "./formats.js";

export interface PlacedEdit extends FileEdit {
  source?: string;
}

/** The deepest FROM wins. A deletion stays where it is: the view never saw the file at the destination. */
function place(
  destinations: ReadonlyMap<string, string>,
  { path, after }: FileChange,
): PlacedEdit & { from?: string } {
  const from = after
    ? [path, ...ancestorsOf(path), ""].find((candidate) => destinations.has(candidate))
    : undefined;
  if (from === undefined) return { path, after };
  const moved = [destinations.get(from), path.slice(from.length).replace(/^\//, "")]
    .filter(Boolean)
    .join("/");
  return { path: moved, after, from, ...(moved !== path && { source: path }) };
}

const destinationsOf = (map: PathMap): Map<string, string> =>
  new Map(map.map(({ from, to }) => [fromContractPath(from), fromContractPath(to)]));

export function requireEveryMapUsed(map: PathMap, changes: readonly FileChange[]): void {
  const destinations = destinationsOf(map);
  const used = new Set(map.length > 0 ? changes.map((change) => place(destinations, change).from) : []);
  const idle = map.find(({ from }) => !used.has(fromContractPath(from)));
  if (!idle) return;
  throw new AwbsError(
    "E_USAGE",
    `--map ${printable(idle.from)} matches no new or changed file.`,
    hints.listChangedPaths(),
  );
}

export const needsFileName = (file: string): AwbsError =>
  new AwbsError(
    "E_USAGE",
    `${printable(file)} is a file, so --map needs its new name and not only a directory.`,
    `End TO with the name of a file, as in DIR/${printable(nameOf(file))}.`,
  );

/** Where each change lands. A destination may lie outside the view, but not on what the view must leave alone. */
export async function placeChanges(
  objects: Objects,
  tree: string,
  scope: Scope,
  map: PathMap,
  changes: readonly FileChange[],
  rules: Rules,
): Promise<PlacedEdit[]> {
  if (map.length === 0) return changes.map(({ path, after }) => ({ path, after }));
  const destinations = destinationsOf(map);
  const edits = changes.map((change) => place(destinations, change)).sort(byPath);
  const directories = directoriesOf(edits.filter(({ after }) => after).map(({ path }) => path));
  const emptied = directoriesOf(edits.filter(({ after }) => !after).map(({ path }) => path));
  for (const [index, edit] of edits.entries()) {
    if (edit.path === edits[index + 1]?.path || (edit.after && directories.has(edit.path))) {
      throw new AwbsError(
        "E_USAGE",
        `With this --map, two changes land on ${printable(edit.path)}.`,
        "Map them to different paths.",
      );
    }
    if (edit.source === undefined) continue;
    const there = await entryAt(objects, tree, edit.path);
    if (edit.from === edit.source && asDirectory(there) && !emptied.has(edit.path))
      throw needsFileName(edit.source);
    const barred = { read: "read-only", hidden: "hidden", write: undefined, none: undefined }[
      scope.access(edit.path)
    ];
    const isNew = !barred && !there;
    const reason =
      changeProblem(edit, rules) ??
      barred ??
      (isNew ? await collisionOf(objects, [tree], scope, edit.path, rules) : undefined);
    if (!reason) continue;
    const violations = [{ path: edit.path, reason }];
    throw new AwbsError(
      "E_SCOPE_VIOLATION",
      `--map cannot land on ${printable(edit.path)} (${reason}).`,
      "Map it to another path.",
      { violations },
    );
  }
  return edits;
}
