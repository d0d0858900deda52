// Copies objects of the database into the object directory of a workspace, without starting Git where that is quicker.
import { join } from "node:path";
import { digestBytes } from "../git/index-file.js";
import { writeLooseObjects } from "../git/loose.js";
import { copyPack } from "../git/pack-copy.js";
import type { PackedObject } from "../git/pack-file.js";
import { Packs } from "../git/packed-objects.js";
import type { Repository } from "../git/repository.js";
import { DIRECTORY, type TreeEntry } from "../git/tree.js";
import { makeDirectory } from "../system/files.js";
import { packObjects, writeGivenFile } from "./given-objects.js";

/** Starting Git costs more than copying a few small objects, and far more in a repository that has millions. */
const [FEW_OBJECTS, SMALL_BYTES] = [32, 256 * 1024];

export class ObjectCopier {
  private readonly packs: Packs;

  constructor(private readonly repo: Repository) {
    this.packs = new Packs(repo.objectDirectory, digestBytes(repo.objects.format));
  }

  async copy(directory: string, entries: readonly TreeEntry[]): Promise<void> {
    const rest = entries.length > FEW_OBJECTS ? this.copyPacked(directory, entries) : entries;
    const loose = this.repo.objects.batch();
    const oids = rest.map(({ oid }) => oid);
    const sizes = oids.length <= FEW_OBJECTS && (await Promise.all(oids.map((oid) => loose.sizeOf(oid))));
    if (!sizes || sizes.some((size = Infinity) => size > SMALL_BYTES))
      return packObjects(this.repo, directory, oids);
    for (const { mode, oid } of rest) {
      const type = mode === DIRECTORY ? "tree" : "blob";
      loose.add(type, await loose.read(oid, type));
    }
    writeLooseObjects(directory, loose);
  }

  close(): void {
    this.packs.close();
  }

  /** Returns the entries that it has not copied. */
  private copyPacked(directory: string, entries: readonly TreeEntry[]): readonly TreeEntry[] {
    const found = new Map<string, PackedObject>();
    this.packs.locate(entries).forEach((object, at) => object && found.set(entries[at]!.oid, object));
    const copied = found.size > FEW_OBJECTS && copyPack(this.repo.objects.format, found);
    if (!copied) return entries;
    const stem = join(directory, "pack", `pack-${copied.name}`);
    makeDirectory(join(directory, "pack"));
    writeGivenFile(`${stem}.pack`, copied.pack);
    writeGivenFile(`${stem}.idx`, copied.index);
    return entries.filter(({ oid }) => !found.has(oid));
  }
}
