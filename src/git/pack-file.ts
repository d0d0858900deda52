// One of Git's packs with its index, as gitformat-pack(5) describes them.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { ifPresent } from "../system/files.js";

export const INDEX_SIGNATURE = Buffer.from("\xfftOc\0\0\0\x02", "latin1");
export const NAMES_AT = INDEX_SIGNATURE.length + 256 * 4;
export const [BLOB, REF_DELTA] = [3, 7];
const OFFSET_DELTA = 6;

/** An open pack, in a form that threads can share. The descriptor keeps it readable if a gc deletes it. */
export interface OpenPack {
  descriptor: number;
  idBytes: number;
  index: SharedArrayBuffer;
  /** The offsets of the entries as doubles in rising order, and then that of the end of the last. */
  starts: SharedArrayBuffer;
}

/** Where an object lies. */
export interface PackedObject {
  pack: Pack;
  offset: number;
  /** The CRC-32 of its entry. */
  checksum: number;
}

interface PackEntry {
  /** The whole entry, as the pack has it. */
  bytes: Buffer;
  type: number;
  /** The size of `stream` once inflated. */
  size: number;
  stream: Buffer;
  /** For a delta, the offset of the entry to which it applies. */
  base: number | undefined;
}

function readInto(buffer: Buffer, descriptor: number, position: number): Buffer {
  if (readSync(descriptor, buffer, 0, buffer.length, position) === buffer.length) return buffer;
  throw new RangeError("The file is cut short.");
}

export class Pack {
  private readonly index: Buffer;
  private readonly starts: Float64Array;
  private readonly count: number;
  private readonly idBytes: number;

  constructor(readonly open: OpenPack) {
    this.idBytes = open.idBytes;
    this.index = Buffer.from(open.index);
    this.starts = new Float64Array(open.starts);
    this.count = this.starts.length - 1;
  }

  /** `stem` is the path of its files without the extension. Undefined unless both are there, in today's format. */
  static load(stem: string, idBytes: number): Pack | undefined {
    const index = ifPresent(() => readShared(`${stem}.idx`));
    if (!index || index.length < NAMES_AT || INDEX_SIGNATURE.compare(index, 0, INDEX_SIGNATURE.length) !== 0)
      return undefined;
    const count = index.readUInt32BE(NAMES_AT - 4);
    const isWhole = index.length >= NAMES_AT + count * (idBytes + 8);
    const descriptor = isWhole ? ifPresent(() => openSync(`${stem}.pack`, "r")) : undefined;
    if (descriptor === undefined) return undefined;
    const starts = new SharedArrayBuffer(8 * (count + 1));
    const pack = new Pack({ descriptor, idBytes, index: index.buffer, starts });
    for (let position = 0; position < count; position++) pack.starts[position] = pack.offsetAt(position);
    pack.starts[count] = fstatSync(descriptor).size - idBytes;
    pack.starts.sort();
    return pack;
  }

  find(id: Buffer): PackedObject | undefined {
    const { index, idBytes, count } = this;
    const countUpTo = (byte: number): number =>
      byte < 0 ? 0 : index.readUInt32BE(INDEX_SIGNATURE.length + 4 * byte);
    const start = id.readUInt32BE(0);
    for (let low = countUpTo(id[0]! - 1), high = countUpTo(id[0]!); low < high;) {
      const middle = (low + high) >>> 1;
      const at = NAMES_AT + middle * idBytes;
      const order = start - index.readUInt32BE(at) || id.compare(index, at, at + idBytes);
      if (order < 0) high = middle;
      else if (order > 0) low = middle + 1;
      else {
        const checksum = index.readUInt32BE(NAMES_AT + count * idBytes + 4 * middle);
        return { pack: this, offset: this.offsetAt(middle), checksum };
      }
    }
    return undefined;
  }

  /** The entry is read into the start of `room`. */
  entry(offset: number, room: Buffer): PackEntry {
    const length = this.endOf(offset) - offset;
    if (length > room.length) throw new RangeError("The entry is too large to hold in memory.");
    const bytes = readInto(room.subarray(0, length), this.open.descriptor, offset);
    let [at, size] = [1, bytes[0]! & 15];
    for (let scale = 16; bytes[at - 1]! & 0x80; scale *= 128) size += (bytes[at++]! & 0x7f) * scale;
    const type = (bytes[0]! >> 4) & 7;
    let base: number | undefined;
    if (type === REF_DELTA) base = this.find(bytes.subarray(at, (at += this.idBytes)))!.offset;
    else if (type === OFFSET_DELTA) {
      let distance = bytes[at++]! & 0x7f;
      while (bytes[at - 1]! & 0x80) distance = (distance + 1) * 128 + (bytes[at++]! & 0x7f);
      base = offset - distance;
    }
    return { bytes, type, size, stream: bytes.subarray(at), base };
  }

  private offsetAt(position: number): number {
    const table = NAMES_AT + this.count * (this.idBytes + 4);
    const offset = this.index.readUInt32BE(table + 4 * position);
    // Past 2 GiB, the entry points into a second table of 64-bit offsets.
    if (offset < 2 ** 31) return offset;
    return Number(this.index.readBigUInt64BE(table + 4 * this.count + 8 * (offset - 2 ** 31)));
  }

  private endOf(offset: number): number {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.starts[middle]! <= offset) low = middle + 1;
      else high = middle;
    }
    return this.starts[low]!;
  }
}

function readShared(path: string): Buffer<SharedArrayBuffer> {
  const descriptor = openSync(path, "r");
  try {
    const content = Buffer.from(new SharedArrayBuffer(fstatSync(descriptor).size));
    readInto(content, descriptor, 0);
    return content;
  } finally {
    closeSync(descriptor);
  }
}
