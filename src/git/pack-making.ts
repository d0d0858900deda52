// Makes a pack and its index. An object that lies in another pack is copied from there, as by `git pack-objects --window=0`.
import { createHash } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import type { ObjectBatch, ObjectFormat } from "./objects.js";
import { entryHeader, packHeader, wholeEntry } from "./pack-encoding.js";
import { INDEX_SIGNATURE, NAMES_AT, REF_DELTA, type PackedObject } from "./pack-file.js";
import { largeRoom, PackReader } from "./packed-objects.js";

/** The pack is made in memory. Git streams a larger one, and the time that it takes to start no longer counts. */
const MAX_BYTES = 32 * 1024 ** 2;

interface MadePack {
  /** The checksum of the pack, which names its files. */
  name: string;
  /** It lasts only until the next pack is made. */
  pack: Buffer;
  index: Buffer;
}

interface Listed {
  oid: string;
  offset: number;
  checksum: number;
}

/** Memory that has been used is quicker to use again. */
let lastMaker: WeakRef<PackMaker> | undefined;

/** A pack that holds what `batch` has staged and `objects`, and nothing of any other. Undefined when Git must make it. */
export function makePack(
  batch: ObjectBatch,
  objects: ReadonlyMap<string, PackedObject> = new Map(),
): MadePack | undefined {
  const maker = lastMaker?.deref() ?? new PackMaker();
  lastMaker = new WeakRef(maker);
  return maker.make(batch, objects);
}

class PackMaker {
  private reader: PackReader | undefined;
  private readonly room = largeRoom(MAX_BYTES);
  private end = 0;

  make({ format, staged }: ObjectBatch, objects: ReadonlyMap<string, PackedObject>): MadePack | undefined {
    const { room } = this;
    const idsByOffset = new Map<number, string>();
    for (const [oid, { offset }] of objects) idsByOffset.set(offset, oid);
    const idAt = ({ pack }: PackedObject, offset: number): string | undefined => {
      const oid = idsByOffset.get(offset);
      return oid && objects.get(oid)!.pack === pack ? oid : undefined;
    };
    this.end = packHeader(staged.size + objects.size).copy(room);
    try {
      const listed = Array.from(objects, ([oid, object]) => {
        const offset = this.end;
        return { oid, offset, checksum: this.add(object, idAt) };
      });
      for (const [oid, object] of staged) {
        const offset = this.end;
        this.append(...wholeEntry(object));
        listed.push({ oid, offset, checksum: crc32(room.subarray(offset, this.end)) });
      }
      const digest = createHash(format).update(room.subarray(0, this.end)).digest();
      this.append(digest);
      const index = indexOf(format, listed, digest);
      return { name: digest.toString("hex"), pack: room.subarray(0, this.end), index };
    } catch {
      return undefined;
    }
  }

  /** Returns the checksum of the new entry. A delta stays one only if `idAt` finds its base among the objects. */
  private add(
    object: PackedObject,
    idAt: (near: PackedObject, offset: number) => string | undefined,
  ): number {
    const start = this.end;
    const { bytes, size, stream, base } = object.pack.entry(object.offset, this.room.subarray(start));
    if (crc32(bytes) !== object.checksum) throw new RangeError("The entry is damaged.");
    if (base === undefined) {
      this.end += bytes.length;
      return object.checksum;
    }
    const baseId = idAt(object, base);
    if (baseId) this.append(entryHeader(REF_DELTA, size), Buffer.from(baseId, "hex"), Buffer.from(stream));
    else {
      const { type, data } = (this.reader ??= new PackReader()).read(object.pack, object.offset);
      this.append(entryHeader(type, data.length), deflateSync(data, { level: 1 }));
    }
    return crc32(this.room.subarray(start, this.end));
  }

  private append(...parts: Buffer[]): void {
    for (const part of parts) {
      // Unlike `copy`, this throws where there is no room.
      this.room.set(part, this.end);
      this.end += part.length;
    }
  }
}

function indexOf(format: ObjectFormat, listed: Listed[], packDigest: Buffer): Buffer {
  const [count, idBytes] = [listed.length, packDigest.length];
  const checksumsAt = NAMES_AT + count * idBytes;
  const index = Buffer.alloc(checksumsAt + 8 * count + 2 * idBytes);
  const withFirstByte = new Uint32Array(256);
  listed.sort((a, b) => (a.oid < b.oid ? -1 : 1));
  listed.forEach(({ oid, offset, checksum }, position) => {
    index.write(oid, NAMES_AT + position * idBytes, "hex");
    index.writeUInt32BE(checksum, checksumsAt + 4 * position);
    index.writeUInt32BE(offset, checksumsAt + 4 * (count + position));
    withFirstByte[index[NAMES_AT + position * idBytes]!]!++;
  });
  let [at, upToHere] = [INDEX_SIGNATURE.copy(index), 0];
  for (const objects of withFirstByte) at = index.writeUInt32BE((upToHere += objects), at);
  const end = index.length - idBytes;
  packDigest.copy(index, end - idBytes);
  createHash(format).update(index.subarray(0, end)).digest().copy(index, end);
  return index;
}
