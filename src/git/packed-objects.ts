// Reads Git's packs without Git, for work on thousands of objects at once. It is only a shortcut: whatever it does not
// find, or throws for, is left to Git, which then also names any damage.
import { closeSync } from "node:fs";
import { join } from "node:path";
import { listDirectory, lstat } from "../system/files.js";
import { inflateInto } from "../system/inflater.js";
import { Pack, type PackedObject } from "./pack-file.js";

/** Loading this much of a pack's index takes about as long as the shortcut saves on one object. */
const INDEX_BYTES_PER_OBJECT = 1024;
const MAX_INDEX_BYTES = 64 * 1024 ** 2;
/** Each takes a file descriptor, and slows the search for an object. */
const MAX_PACKS = 64;
/** The room for one compressed entry, and for an object with the chain of deltas that leads to it. */
const [ENTRY_BYTES, CHAIN_BYTES] = [16 * 1024 ** 2, 48 * 1024 ** 2];

/** Memory of which little may ever be touched. V8 would count all of a plain buffer, and start a full collection for it. */
export const largeRoom = (bytes: number): Buffer => Buffer.from(new SharedArrayBuffer(bytes));

/** The packs of an object directory. */
export class Packs {
  readonly loaded: Pack[] = [];
  private readonly tried = new Set<string>();
  private readonly directory: string;
  private wanted = 0;
  private indexBytes = 0;

  constructor(
    objectDirectory: string,
    private readonly idBytes: number,
  ) {
    this.directory = join(objectDirectory, "pack");
  }

  /** Where each object lies. A pack counts only once enough objects have been asked for to make its index worth loading. */
  locate(objects: readonly { oid: string }[]): (PackedObject | undefined)[] {
    this.wanted += objects.length;
    this.loadUpTo(Math.min(MAX_INDEX_BYTES, this.wanted * INDEX_BYTES_PER_OBJECT));
    const id = Buffer.alloc(this.idBytes);
    return objects.map(({ oid }) => {
      id.write(oid, "hex");
      for (const pack of this.loaded) {
        const found = pack.find(id);
        if (found) return found;
      }
      return undefined;
    });
  }

  close(): void {
    for (const { open } of this.loaded.splice(0)) closeSync(open.descriptor);
  }

  private loadUpTo(allowance: number): void {
    const indexes = listDirectory(this.directory)
      .filter((name) => name.endsWith(".idx") && !this.tried.has(name))
      .map((name) => ({ name, size: lstat(join(this.directory, name))?.size ?? Infinity }));
    for (const { name, size } of indexes.sort((a, b) => b.size - a.size)) {
      if (this.indexBytes + size > allowance || this.loaded.length === MAX_PACKS) continue;
      this.tried.add(name);
      this.indexBytes += size;
      const pack = Pack.load(join(this.directory, name.slice(0, -".idx".length)), this.idBytes);
      if (pack) this.loaded.push(pack);
    }
  }
}

/** An object whose content lies in the reader's memory, from `start` to `end`. */
interface Link {
  pack: Pack;
  offset: number;
  type: number;
  start: number;
  end: number;
}

/**
 * Works in memory of its own, which spares the garbage collector. That holds the last object with those that it is a
 * delta of, so objects that are read in the order of their pack seldom have a base inflated twice.
 */
export class PackReader {
  private readonly entry = largeRoom(ENTRY_BYTES);
  private readonly memory = largeRoom(CHAIN_BYTES);
  private readonly chain: Link[] = [];

  /** The type is as packs number it. The content lasts only until the next call. */
  read(pack: Pack, offset: number): { type: number; data: Buffer } {
    const { type, start, end } = this.resolve(pack, offset);
    return { type, data: this.memory.subarray(start, end) };
  }

  private resolve(pack: Pack, offset: number): Link {
    const { chain, memory } = this;
    const known = chain.findIndex((link) => link.offset === offset && link.pack === pack);
    if (known >= 0) chain.length = known + 1;
    else {
      const { type, size, stream, base } = pack.entry(offset, this.entry);
      if (base === undefined) {
        chain.length = 0;
        inflateInto(stream, memory, size);
        chain.push({ pack, offset, type, start: 0, end: size });
      } else {
        const earlier = this.resolve(pack, base);
        // Resolving the base has overwritten the entry.
        inflateInto(pack.entry(offset, this.entry).stream, memory.subarray(earlier.end), size);
        chain.push({ ...earlier, offset, ...applyDelta(memory, earlier, earlier.end + size) });
      }
    }
    return chain.at(-1)!;
  }
}

/**
 * In `memory` the delta follows its base, and the result is put after that, at `start`. A delta holds two sizes, and
 * then instructions that each copy a range of the base or insert new bytes.
 */
function applyDelta(memory: Buffer, base: Link, start: number): { start: number; end: number } {
  let at = base.end;
  const readSize = (): number => {
    let size = 0;
    for (let scale = 1, more = true; more; scale *= 128) {
      more = memory[at]! >= 0x80;
      size += (memory[at++]! & 0x7f) * scale;
    }
    return size;
  };
  /** Each bit of `present` says whether the number has that byte. */
  const readNumber = (present: number): number => {
    let value = 0;
    for (let scale = 1; present > 0; present >>= 1, scale *= 256)
      if (present & 1) value += memory[at++]! * scale;
    return value;
  };
  const [baseSize, size] = [readSize(), readSize()];
  let [end, fits] = [start, baseSize === base.end - base.start && start + size <= memory.length];
  while (fits && at < start) {
    const instruction = memory[at++]!;
    const copies = instruction >= 0x80;
    const from = copies ? base.start + readNumber(instruction & 15) : at;
    const length = copies ? readNumber((instruction >> 4) & 7) || 0x10000 : instruction;
    if (!copies) at += length;
    // Most ranges are short, and the call costs as much as copying this many bytes one by one.
    if (length > 32) memory.copyWithin(end, from, from + length);
    else for (let byte = 0; byte < length; byte++) memory[end + byte] = memory[from + byte]!;
    end += length;
    fits = from + length <= (copies ? base.end : start);
  }
  if (fits && end === start + size) return { start, end };
  throw new RangeError("The delta does not fit its base, or its result does not fit in memory.");
}
