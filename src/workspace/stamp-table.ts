// File stamps as rows of numbers, which threads can share.
import type { FileStamp } from "../git/index-file.js";

export const STAMP_NUMBERS = 6;

export function putStamp(table: Float64Array, row: number, stamp: FileStamp): void {
  table.set([stamp.ctimeMs, stamp.mtimeMs, stamp.ino, stamp.uid, stamp.gid, stamp.size], row * STAMP_NUMBERS);
}

/** Undefined where none was put. */
export function stampAt(table: Float64Array, row: number): FileStamp | undefined {
  const field = (column: number): number => table[row * STAMP_NUMBERS + column]!;
  if (field(0) === 0) return undefined;
  return {
    ctimeMs: field(0),
    mtimeMs: field(1),
    ino: field(2),
    uid: field(3),
    gid: field(4),
    size: field(5),
  };
}
