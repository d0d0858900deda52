// Copies objects of the database into the object directory of a workspace, without starting Git where that is quicker.
import { join } from "node:path";
import { digestBytes } from "../git/index-file.js";
import type { ObjectBatch } from "../git/objects.js";
import { makePack } from "../git/pack-making.js";
import type { PackedObject } from "../git/pack-file.js";
import { Packs } from "../git/packed-objects.js";
import type { Repository } from "../git/repository.js";
import { DIRECTORY, type TreeEntry } from "../git/tree.js";
import { makeDirectory } from "../system/files.js";
import { packObjects, writeGivenFile } from "./given-objects.js";

/** Starting Git costs more than reading a few small objects, and far more in a repository that has millions. */
const [FEW_OBJECTS, FEW_BYTES] = [200, 4 * 1024 ** 2];

/** Undefined unless they are few and small. */
export async function readFewObjects(
  { objects, isPartial }: Repository,
  entries: readonly TreeEntry[],
): Promise<ObjectBatch | undefined> {
  // A partial clone would fetch each by itself.
  if (entries.length > (isPartial ? 0 : FEW_OBJECTS)) return undefined;
  const sizes = await Promise.all(entries.map(({ oid }) => objects.sizeOf(oid)));
  if (sizes.reduce((sum: number, size = Infinity) => sum + size, 0) > FEW_BYTES) return undefined;
  const batch = objects.batch();
  const read = async ({ mode, oid }: TreeEntry): Promise<string> => {
    const type = mode === DIRECTORY ? "tree" : "blob";
    return batch.add(type, await objects.read(oid, type));
  };
  await Promise.all(entries.map(read));
  return batch;
}

export class ObjectCopier {
  private readonly packs: Packs;

  constructor(private readonly repo: Repository) {
    this.packs = new Packs(repo.objectDirectory, digestBytes(repo.objects.format));
  }

  /** Writes one pack. */
  async copy(directory: string, entries: readonly TreeEntry[]): Promise<void> {
    const { repo } = this;
    const packed = new Map<string, PackedObject>();
    this.packs.locate(entries).forEach((object, at) => object && packed.set(entries[at]!.oid, object));
    const others = await readFewObjects(
      repo,
      entries.filter(({ oid }) => !packed.has(oid)),
    );
    const made = others && makePack(others, packed);
    if (!made)
      return packObjects(
        repo,
        directory,
        entries.map(({ oid }) => oid),
      );
    const stem = join(directory, "pack", `pack-${made.name}`);
    makeDirectory(join(directory, "pack"));
    writeGivenFile(`${stem}.pack`, made.pack);
    writeGivenFile(`${stem}.idx`, made.index);
  }

  close(): void {
    this.packs.close();
  }
}
