// Reads and changes a few entries of an index of version 2 or 3, without decoding the others.
import { createHash } from "node:crypto";
import { decodePath, encodePath } from "../base/paths.js";
import {
  decodeEntry,
  digestBytes,
  encodeIndex,
  HEADER_BYTES,
  padded,
  STAT_BYTES,
  type IndexEntry,
} from "./index-file.js";
import type { ObjectFormat } from "./objects.js";

const [ASSUME_UNCHANGED, EXTENDED, STAGE, NAME_LENGTH] = [0x8000, 0x4000, 0x3000, 0xfff];
const MARKS = ASSUME_UNCHANGED | EXTENDED | STAGE;

/** One without an entry deletes. */
interface IndexEdit {
  path: string;
  entry: IndexEntry | undefined;
}

export class StoredIndex {
  readonly size: number;
  private readonly view: DataView;
  private readonly flagsAt: number;
  /** Where each entry starts, and where the last one ends. */
  private readonly starts: Uint32Array;

  constructor(
    private readonly format: ObjectFormat,
    private readonly data: Buffer,
  ) {
    const view = (this.view = new DataView(data.buffer, data.byteOffset, data.length));
    const flagsAt = (this.flagsAt = STAT_BYTES + digestBytes(format));
    const size = (this.size = view.getUint32(8));
    const starts = (this.starts = new Uint32Array(size + 1).fill(HEADER_BYTES, 0, 1));
    for (let position = 0, at = HEADER_BYTES; position < size;) {
      const flags = view.getUint16(at + flagsAt);
      const isUsual = !(flags & EXTENDED) && (flags & NAME_LENGTH) < NAME_LENGTH;
      at += padded(isUsual ? flagsAt + 2 + (flags & NAME_LENGTH) : this.nameBounds(position)[1] - at);
      starts[++position] = at;
    }
  }

  /** For an index that Git wrote. Undefined if it has another version, or is damaged. */
  static of(format: ObjectFormat, data: Buffer): StoredIndex | undefined {
    try {
      const isKnown = data.toString("latin1", 0, 4) === "DIRC" && [2, 3].includes(data.readUInt32BE(4));
      return isKnown && data.readUInt32BE(8) < data.length ? new StoredIndex(format, data) : undefined;
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  }

  /** What lies between the entries and the checksum. */
  get extensions(): Buffer {
    return this.data.subarray(this.starts[this.size], -digestBytes(this.format));
  }

  /** The position of the first entry whose path does not sort before `path`. */
  positionOf(path: string, low = 0): number {
    const name = encodePath(path);
    const isAfter = (position: number): boolean => name.compare(this.data, ...this.nameBounds(position)) > 0;
    for (let high = low < this.size && isAfter(low) ? this.size : low; low < high;) {
      const middle = (low + high) >> 1;
      if (isAfter(middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  pathAt(position: number): string | undefined {
    return position < this.size ? decodePath(this.data, ...this.nameBounds(position)) : undefined;
  }

  /** `isMarked` says that it is in conflict, only announced, or one whose edits Git was told to overlook. */
  entryAt(position: number): IndexEntry & { isMarked: boolean } {
    const at = this.starts[position]!;
    const isMarked = (this.view.getUint16(at + this.flagsAt) & MARKS) !== 0;
    return { ...decodeEntry(this.format, this.data, this.view, at, this.pathAt(position)!), isMarked };
  }

  find(path: string): ReturnType<StoredIndex["entryAt"]> | undefined {
    const position = this.positionOf(path);
    return this.pathAt(position) === path ? this.entryAt(position) : undefined;
  }

  /** The positions of the entries that are in conflict, or whose file was modified in or after the second `since`. */
  unsettled(since: number): number[] {
    const { view, starts, flagsAt, size } = this;
    const found: number[] = [];
    for (let position = 0; position < size; position++) {
      const at = starts[position]!;
      if (view.getUint32(at + 8) >= since || view.getUint16(at + flagsAt) & STAGE) found.push(position);
    }
    return found;
  }

  /** The paths whose file had a change time in or after the second `since`, or may have one without Git noticing. */
  changedSince(since: number): string[] {
    const { view, starts, flagsAt, size } = this;
    const found: string[] = [];
    for (let position = 0; position < size; position++) {
      const at = starts[position]!;
      if (view.getUint32(at) >= since || view.getUint16(at + flagsAt) & MARKS)
        found.push(this.pathAt(position)!);
    }
    return found;
  }

  /** The index with `edits`, which must be sorted by path, in parts. */
  patched(edits: readonly IndexEdit[], extensions: readonly Buffer[] = []): Buffer[] {
    const { format, data, starts, size } = this;
    const header = Buffer.from(data.subarray(0, HEADER_BYTES));
    const fresh = encodeIndex(
      format,
      edits.flatMap(({ entry }) => entry ?? []),
    );
    const parts: Buffer[] = [header];
    let [next, count] = [0, size];
    // Edits come in runs, such as a whole directory, and each run is one part.
    let [runStart, runEnd] = [HEADER_BYTES, HEADER_BYTES];
    for (const { path, entry } of edits) {
      const position = this.positionOf(path, next);
      if (position > next) {
        parts.push(fresh.subarray(runStart, runEnd), data.subarray(starts[next], starts[position]));
        runStart = runEnd;
      }
      if (entry) runEnd += padded(this.flagsAt + 2 + encodePath(path).length);
      next = this.pathAt(position) === path ? position + 1 : position;
      count += (entry ? 1 : 0) - (next - position);
    }
    parts.push(fresh.subarray(runStart, runEnd), data.subarray(starts[next], starts[size]), ...extensions);
    header.writeUInt32BE(count, 8);
    return [...parts, parts.reduce((hash, part) => hash.update(part), createHash(format)).digest()];
  }

  private nameBounds(position: number): [start: number, end: number] {
    const at = this.starts[position]! + this.flagsAt;
    const flags = this.view.getUint16(at);
    const [start, length] = [at + (flags & EXTENDED ? 4 : 2), flags & NAME_LENGTH];
    return [start, length < NAME_LENGTH ? start + length : this.data.indexOf(0, start)];
  }
}
