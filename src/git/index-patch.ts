// Changes a few entries of an index that `encodeIndex` wrote, without decoding the others.
import { createHash } from "node:crypto";
import { encodePath } from "../base/paths.js";
import { digestBytes, encodeIndex, HEADER_BYTES, padded, STAT_BYTES, type IndexEntry } from "./index-file.js";
import type { ObjectFormat } from "./objects.js";

/** `edits` must be sorted by path. One without an entry deletes. Returns the new index in parts. */
export function patchIndex(
  format: ObjectFormat,
  index: Buffer,
  edits: readonly { path: string; entry: IndexEntry | undefined }[],
): Buffer[] {
  const nameAt = STAT_BYTES + digestBytes(format) + 2;
  const nameEnd = (at: number): number => {
    const length = ((index[at + nameAt - 2]! << 8) | index[at + nameAt - 1]!) & 0xfff;
    return length < 0xfff ? at + nameAt + length : index.indexOf(0, at + nameAt);
  };
  const total = index.readUInt32BE(8);
  const starts = new Uint32Array(total + 1).fill(HEADER_BYTES, 0, 1);
  for (let position = 1, at = HEADER_BYTES; position <= total; position++)
    starts[position] = at += padded(nameEnd(at) - at);
  const compare = (name: Buffer, position: number): number =>
    name.compare(index, starts[position]! + nameAt, nameEnd(starts[position]!));

  const header = Buffer.from(index.subarray(0, HEADER_BYTES));
  const fresh = encodeIndex(
    format,
    edits.flatMap(({ entry }) => entry ?? []),
  );
  const parts: Buffer[] = [header];
  let [next, count] = [0, total];
  // Edits come in runs, such as a whole directory, and each run is one part.
  let [runStart, runEnd] = [HEADER_BYTES, HEADER_BYTES];
  for (const { path, entry } of edits) {
    const name = encodePath(path);
    let [low, high] = [next, next < total && compare(name, next) <= 0 ? next : total];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (compare(name, middle) > 0) low = middle + 1;
      else high = middle;
    }
    if (low > next) {
      parts.push(fresh.subarray(runStart, runEnd), index.subarray(starts[next], starts[low]));
      runStart = runEnd;
    }
    if (entry) runEnd += padded(nameAt + name.length);
    next = low < total && compare(name, low) === 0 ? low + 1 : low;
    count += (entry ? 1 : 0) - (next - low);
  }
  parts.push(fresh.subarray(runStart, runEnd), index.subarray(starts[next], starts[total]));
  header.writeUInt32BE(count, 8);
  const digest = parts.reduce((hash, part) => hash.update(part), createHash(format)).digest();
  return [...parts, digest];
}
