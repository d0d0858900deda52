import { mapInChunks } from "../base/collections.js";
import type { ObjectBatch, Objects } from "./objects.js";
import type { Repository } from "./repository.js";
import { DIRECTORY, GITLINK } from "./tree.js";

/** A batch of the trees and blobs under `trees` that `source` holds only in memory. */
export async function unstoredObjects(
  repo: Repository,
  source: Objects,
  trees: readonly string[],
): Promise<ObjectBatch> {
  const found = repo.objects.batch();
  const seen = new Set<string>();
  const visit = async (oid: string, type: "tree" | "blob"): Promise<void> => {
    if (seen.has(oid)) return;
    seen.add(oid);
    if ((await repo.objects.sizeOf(oid)) !== undefined) return;
    found.add(type, await source.read(oid, type));
    const entries = type === "tree" ? [...(await source.tree(oid)).values()] : [];
    await mapInChunks(
      entries,
      async (entry) => entry.mode === GITLINK || visit(entry.oid, entry.mode === DIRECTORY ? "tree" : "blob"),
    );
  };
  await mapInChunks(trees, (tree) => visit(tree, "tree"));
  return found;
}
