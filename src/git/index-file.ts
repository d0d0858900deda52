// Git's index file, version 2, without extensions. Writing one here saves a Git process on every view and
// collect, and carries the file times that tell an untouched file from an edited one.
import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { decodePath, encodePath } from "../base/paths.js";
import type { FileMode } from "../format/types.js";
import type { ObjectFormat } from "./objects.js";
import { modeFromBits, type TreeFile } from "./tree.js";

export type FileStamp = Pick<Stats, "ctimeMs" | "mtimeMs" | "ino" | "uid" | "gid" | "size">;

export interface IndexEntry extends TreeFile {
  /** Without one, the file on disk always counts as possibly changed. */
  stamp?: FileStamp | undefined;
}

export const HEADER_BYTES = 12;
export const STAT_BYTES = 40;
export const digestBytes = (format: ObjectFormat): number => (format === "sha1" ? 20 : 32);
export const padded = (bytes: number): number => (bytes + 8) & ~7;

/** Copies only the fields that are needed. A whole `Stats` for every file would take much more memory. */
export const stampOf = ({ ctimeMs, mtimeMs, ino, uid, gid, size }: FileStamp): FileStamp => ({
  ctimeMs,
  mtimeMs,
  ino,
  uid,
  gid,
  size,
});

/** An edit cannot keep all of these, since no program can set a change time. */
export function sameStamp(stamp: FileStamp | undefined, stats: FileStamp): boolean {
  return (
    stamp !== undefined &&
    Math.abs(stamp.ctimeMs - stats.ctimeMs) < 0.001 &&
    stamp.size >>> 0 === stats.size >>> 0 &&
    stamp.ino >>> 0 === stats.ino >>> 0
  );
}

/** `entries` must be sorted by path. */
export function encodeIndex(format: ObjectFormat, entries: readonly IndexEntry[]): Buffer {
  const nameAt = STAT_BYTES + digestBytes(format) + 2;
  const room = entries.reduce(
    (sum, { path }) => sum + padded(nameAt + Buffer.byteLength(path)),
    HEADER_BYTES,
  );
  const data = Buffer.alloc(room + digestBytes(format));
  const view = new DataView(data.buffer, data.byteOffset);
  const setTime = (at: number, ms: number): void => {
    view.setUint32(at, ms / 1000);
    view.setUint32(at + 4, (ms % 1000) * 1e6);
  };
  data.write("DIRC\0\0\0\x02", "latin1");
  view.setUint32(8, entries.length);
  let at = HEADER_BYTES;
  for (const { path, mode, oid, stamp } of entries) {
    if (stamp) {
      setTime(at, stamp.ctimeMs);
      setTime(at + 8, stamp.mtimeMs);
      view.setUint32(at + 20, stamp.ino);
      view.setUint32(at + 28, stamp.uid);
      view.setUint32(at + 32, stamp.gid);
      view.setUint32(at + 36, stamp.size);
    }
    view.setUint32(at + 24, Number.parseInt(mode, 8));
    data.write(oid, at + STAT_BYTES, "hex");
    const length = path.isWellFormed()
      ? data.write(path, at + nameAt)
      : encodePath(path).copy(data, at + nameAt);
    view.setUint16(at + nameAt - 2, Math.min(length, 0xfff));
    at += padded(nameAt + length);
  }
  at += createHash(format).update(data.subarray(0, at)).digest().copy(data, at);
  return data.subarray(0, at);
}

/** Undefined unless `data` is an intact index of the kind that `encodeIndex` writes. */
export function parseIndex(format: ObjectFormat, data: Buffer): IndexEntry[] | undefined {
  const end = data.length - digestBytes(format);
  if (end < HEADER_BYTES || data.toString("latin1", 0, 8) !== "DIRC\0\0\0\x02") return undefined;
  if (!createHash(format).update(data.subarray(0, end)).digest().equals(data.subarray(end))) return undefined;
  const view = new DataView(data.buffer, data.byteOffset);
  const nameAt = STAT_BYTES + digestBytes(format) + 2;
  const entries: IndexEntry[] = [];
  for (let at = HEADER_BYTES, remaining = view.getUint32(8); remaining > 0; remaining--) {
    const length = view.getUint16(at + nameAt - 2) & 0xfff;
    const nameEnd = length < 0xfff ? at + nameAt + length : data.indexOf(0, at + nameAt);
    entries.push(decodeEntry(format, data, view, at, decodePath(data, at + nameAt, nameEnd)));
    at += padded(nameEnd - at);
  }
  return entries;
}

const timeAt = (view: DataView, at: number): number =>
  view.getUint32(at) * 1000 + view.getUint32(at + 4) / 1e6;

/** The entry that starts at `at`. `view` is a view of `data`. */
export function decodeEntry(
  format: ObjectFormat,
  data: Buffer,
  view: DataView,
  at: number,
  path: string,
): IndexEntry {
  const ctimeMs = timeAt(view, at);
  return {
    path,
    mode: modeFromBits(view.getUint32(at + 24)) as FileMode,
    oid: data.toString("hex", at + STAT_BYTES, at + STAT_BYTES + digestBytes(format)),
    stamp:
      ctimeMs === 0
        ? undefined
        : {
            ctimeMs,
            mtimeMs: timeAt(view, at + 8),
            ino: view.getUint32(at + 20),
            uid: view.getUint32(at + 28),
            gid: view.getUint32(at + 32),
            size: view.getUint32(at + 36),
          },
  };
}
