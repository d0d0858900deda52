// Git converts a file by the `.gitattributes` on disk. If the agent has changed one that it may not write, that change
// will not land, and a file converted by it could land wrongly: a secret in plain text, for one.
import { isDeepStrictEqual } from "node:util";
import { nameOf } from "../base/paths.js";
import type { PathReason } from "../format/types.js";
import { attributesOf } from "../git/convert.js";
import type { Repository } from "../git/repository.js";
import { ATTRIBUTES_FILE, type TreeFile } from "../git/tree.js";
import type { FileEdit } from "../git/tree-walk.js";
import type { Scope } from "../scope/scope.js";

const names = ["text", "eol", "crlf", "filter", "ident", "working-tree-encoding"];

/** `base` holds the base's attribute files above the edits, and `known` those that stand in for one that is not on disk. */
export async function wronglyConverted(
  repo: Repository,
  root: string,
  scope: Scope,
  edits: readonly FileEdit[],
  { base, known }: Record<"base" | "known", readonly TreeFile[]>,
): Promise<PathReason[]> {
  const barred = edits.find(({ path }) => nameOf(path) === ATTRIBUTES_FILE && !scope.canWrite(path));
  if (!barred) return [];
  const paths = edits.filter(({ path, after }) => after && scope.canWrite(path)).map(({ path }) => path);
  const [used, due] = await Promise.all([
    attributesOf(repo, root, paths, { known, names }),
    attributesOf(repo, undefined, paths, { known: base, names }),
  ]);
  const reason = `converted by a change to ${barred.path}, which cannot land; undo that change`;
  return paths
    .filter((path) => !isDeepStrictEqual(used.get(path), due.get(path)))
    .map((path) => ({ path, reason }));
}
