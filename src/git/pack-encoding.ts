// Objects in the form of a pack, as gitformat-pack(5) describes it.
import { createHash } from "node:crypto";
import { quickStream } from "./loose.js";
import type { GitObject, ObjectBatch } from "./objects.js";

const TYPE_NUMBERS = { commit: 1, tree: 2, blob: 3, tag: 4 } as const;

const PIECE_BYTES = 64 * 1024;

export function packHeader(entries: number): Buffer {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
  header.writeUInt32BE(entries, 8);
  return header;
}

export function entryHeader(type: number, size: number): Buffer {
  const bytes = [(type << 4) | (size & 15)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) {
    bytes[bytes.length - 1]! |= 0x80;
    bytes.push(rest & 0x7f);
  }
  return Buffer.from(bytes);
}

/** The entry of an object that is no delta, in parts. */
export const wholeEntry = ({ type, data }: GitObject): Buffer[] => [
  entryHeader(TYPE_NUMBERS[type], data.length),
  ...quickStream(data),
];

/** The pack in pieces, so that a large batch is not in memory twice. */
export function* packPieces(batch: ObjectBatch): Generator<Buffer> {
  const checksum = createHash(batch.format);
  let [parts, size] = [[packHeader(batch.staged.size)], 0];
  const takePiece = (): Buffer => {
    const piece = Buffer.concat(parts);
    checksum.update(piece);
    [parts, size] = [[], 0];
    return piece;
  };
  for (const object of batch.staged.values()) {
    if (size > PIECE_BYTES) yield takePiece();
    parts.push(...wholeEntry(object));
    size += object.data.length;
  }
  yield takePiece();
  yield checksum.digest();
}

export const encodePack = (batch: ObjectBatch): Buffer => Buffer.concat([...packPieces(batch)]);
