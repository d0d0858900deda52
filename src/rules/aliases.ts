// On macOS and Windows, "Docs/a" is "docs/a". A new name must not become a way to write over another.
import { getOrCreate } from "../base/collections.js";
import { childOf, foldName } from "../base/paths.js";
import type { Objects } from "../git/objects.js";
import { asDirectory, type Tree } from "../git/tree.js";

type Fold = typeof foldName;

const foldedNames = new Map<Fold, WeakMap<Tree, Map<string, string[]>>>();

function namesLike(tree: Tree, name: string, fold: Fold): string[] {
  const byTree = getOrCreate(foldedNames, fold, () => new WeakMap());
  let names = byTree.get(tree);
  if (!names) {
    byTree.set(tree, (names = new Map()));
    for (const known of tree.keys()) getOrCreate(names, fold(known), () => []).push(known);
  }
  return names.get(fold(name)) ?? [];
}

/**
 * The other spellings in `root` of a path that is about to be added: existing files that it would be, and
 * its place in existing directories that one of its new directories would be.
 */
export async function aliasesOf(
  objects: Objects,
  root: string,
  path: string,
  fold = foldName,
): Promise<string[]> {
  const names = path.split("/");
  const aliases: string[] = [];
  const visit = async (oid: string, spelled: string, depth: number, exact: boolean): Promise<void> => {
    const tree = await objects.tree(oid);
    const name = names[depth]!;
    for (const known of namesLike(tree, name, fold)) {
      const [alias, same] = [childOf(spelled, known), exact && known === name];
      const directory = depth < names.length - 1 ? asDirectory(tree.get(known)) : undefined;
      if (!same && !directory) aliases.push(alias);
      else if (!same && exact && !tree.has(name)) aliases.push([alias, ...names.slice(depth + 1)].join("/"));
      if (directory) await visit(directory, alias, depth + 1, same);
    }
  };
  await visit(root, "", 0, true);
  return aliases;
}
