// The Git objects of a stack of layers: those of its newest tree and no others, so that what has been deleted from
// the database cannot be read in a later view. Packs are small, and a layer replaces those that hold such an object.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { LayerRecord } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import { writeLooseObjects } from "../git/loose.js";
import type { Repository } from "../git/repository.js";
import { asDirectory, DIRECTORY, GITLINK, type TreeEntry } from "../git/tree.js";
import { listDirectory, lstat } from "../system/files.js";
import type { Layer } from "./layer-cache.js";
import { packObjects } from "./own-repository.js";

const OBJECTS = ".git/objects";
export const PACKS = `${OBJECTS}/pack`;
const PACK_SIZE = "--max-pack-size=2m";
/** In a pack's index, the counts of the ids up to each first byte, and then the sorted ids. */
const [COUNTS_AT, IDS_AT] = [8, 1032];

interface Pack {
  paths: string[];
  index: Buffer;
}

interface Use {
  isTree: boolean;
  /** How many more paths have the object than before. */
  gain: number;
}

/** Writes what takes the objects `below` to those of `tree`. The caller marks the `obsolete` paths as deleted. */
export async function writeLayerObjects(
  repo: Repository,
  root: string,
  batch: ObjectBatch,
  tree: string,
  below: readonly Layer[],
): Promise<{ repeats: LayerRecord["repeats"]; obsolete: string[] }> {
  const repeats = { ...below[0]?.repeats };
  const packs = packsOf(below);
  const [packed, loose, obsolete] = [[] as string[], repo.objects.batch(), [] as string[]];
  const [gone, spoilt] = [new Set<string>(), new Set<Pack>()];
  for (const [oid, { isTree, gain }] of await usesBetween(batch, below[0]?.tree, tree)) {
    if (gain === 0) continue;
    const id = Buffer.from(oid, "hex");
    const pack = packs.find(({ index }) => idsIn(index, id.length, id[0]!, id[0]!).includes(id));
    const path = `${OBJECTS}/${oid.slice(0, 2)}/${oid.slice(2)}`;
    const before = pack || (isTree && hasFile(below, path)) ? (repeats[oid] ?? 1) : 0;
    if (before + gain > 1) repeats[oid] = before + gain;
    else delete repeats[oid];
    if (before === 0) {
      // The database may lack a tree that was made for a view.
      if (isTree && (below.length > 0 || batch.staged.has(oid)))
        loose.add("tree", await batch.read(oid, "tree"));
      else packed.push(oid);
    } else if (before + gain === 0) {
      gone.add(oid);
      if (pack) spoilt.add(pack);
      else obsolete.push(path);
    }
  }
  for (const { paths, index } of spoilt) {
    obsolete.push(...paths);
    const ids = idsIn(index, tree.length / 2, 0, 255).toString("hex");
    for (const oid of ids.match(new RegExp(`.{${tree.length}}`, "g"))!) if (!gone.has(oid)) packed.push(oid);
  }
  writeLooseObjects(join(root, OBJECTS), loose);
  await packObjects(repo, join(root, OBJECTS), packed, [PACK_SIZE]);
  return { repeats, obsolete };
}

/** The topmost layer that has a path decides, and may mark it as deleted. */
const hasFile = (stack: readonly Layer[], path: string): boolean =>
  !!stack
    .map(({ root }) => lstat(join(root, path)))
    .find(Boolean)
    ?.isFile();

function packsOf(stack: readonly Layer[]): Pack[] {
  const packs = new Map<string, Pack>();
  for (const { root } of [...stack].reverse()) {
    const names = new Set(listDirectory(join(root, PACKS)));
    for (const name of [...names].filter((each) => each.endsWith(".idx"))) {
      const file = join(root, PACKS, name);
      const parts = ["idx", "pack", "rev"].map((kind) => name.replace(/idx$/, kind));
      const paths = parts.filter((part) => names.has(part)).map((part) => `${PACKS}/${part}`);
      if (lstat(file)?.isFile()) packs.set(name, { paths, index: readFileSync(file) });
      else packs.delete(name);
    }
  }
  return [...packs.values()];
}

/** The ids, of `size` bytes each, whose first byte is from `first` to `last`. */
function idsIn(index: Buffer, size: number, first: number, last: number): Buffer {
  const after = (byte: number): number =>
    IDS_AT + (byte < 0 ? 0 : index.readUInt32BE(COUNTS_AT + byte * 4) * size);
  return index.subarray(after(first - 1), after(last));
}

/** In the order of their paths, so that the files of a directory share a pack. */
async function usesBetween(
  batch: ObjectBatch,
  from: string | undefined,
  to: string,
): Promise<Map<string, Use>> {
  const uses = new Map<string, Use>();
  const count = (entry: TreeEntry | undefined, gain: number): void => {
    if (!entry || entry.mode === GITLINK) return;
    uses.set(entry.oid, { isTree: entry.mode === DIRECTORY, gain: (uses.get(entry.oid)?.gain ?? 0) + gain });
  };
  const visit = async (before: TreeEntry | undefined, after: TreeEntry | undefined): Promise<void> => {
    if (before?.oid === after?.oid && before?.mode === after?.mode) return;
    count(before, -1);
    count(after, 1);
    const oids = [asDirectory(before), asDirectory(after)];
    if (!oids.some(Boolean)) return;
    const [old, now] = await Promise.all(oids.map((oid) => (oid ? batch.tree(oid) : undefined)));
    for (const name of new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])]))
      await visit(old?.get(name), now?.get(name));
  };
  await visit(from ? { mode: DIRECTORY, oid: from } : undefined, { mode: DIRECTORY, oid: to });
  return uses;
}
