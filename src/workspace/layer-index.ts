// The Git index of all that a stack shows, with the stamps that its files have in the cache. A whole index of a large
// view has megabytes, so a layer with few changes stores only those.
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { byPath } from "../base/paths.js";
import { digestBytes, encodeIndex, parseIndex, type IndexEntry } from "../git/index-file.js";
import type { ObjectFormat } from "../git/objects.js";
import { StoredIndex } from "../git/stored-index.js";
import { REGULAR } from "../git/tree.js";
import * as hints from "../hints/index.js";
import { ifPresent, lstat } from "../system/files.js";

const [WHOLE, CHANGES] = ["index", "index-changes"];
const FEW_CHANGES = 1000;

/** Entries by path. Undefined deletes one. */
type IndexEdits = Map<string, IndexEntry | undefined>;

/** Topmost first. */
type Directories = readonly { directory: string }[];

/** Among the changes, an entry with an id of zeros is a deletion. */
const isDeletion = ({ oid }: IndexEntry): boolean => !/[^0]/.test(oid);

/** The topmost whole index, and the edits that the layers above it make. Undefined if any of them is damaged. */
function read(format: ObjectFormat, layers: Directories): { whole: Buffer; edits: IndexEdits } | undefined {
  const edits: IndexEdits = new Map();
  for (const { directory } of layers) {
    if (lstat(join(directory, WHOLE))) return { whole: readFileSync(join(directory, WHOLE)), edits };
    const bytes = ifPresent(() => readFileSync(join(directory, CHANGES)));
    const changes = bytes && parseIndex(format, bytes);
    if (!changes) return undefined;
    for (const entry of changes)
      if (!edits.has(entry.path)) edits.set(entry.path, isDeletion(entry) ? undefined : entry);
  }
  return undefined;
}

export function stackEntries(format: ObjectFormat, layers: Directories): Map<string, IndexEntry> | undefined {
  const found = read(format, layers);
  const entries = found && parseIndex(format, found.whole);
  if (!entries) return undefined;
  const byName = new Map(entries.map((entry) => [entry.path, entry]));
  for (const [path, entry] of found.edits) {
    if (entry) byName.set(path, entry);
    else byName.delete(path);
  }
  return byName;
}

/** The stack's entries at `paths`, without decoding the others. */
export function stackEntriesAt(
  format: ObjectFormat,
  layers: Directories,
  paths: readonly string[],
): IndexEntry[] {
  const found = paths.length > 0 ? read(format, layers) : undefined;
  if (!found) return [];
  const whole = new StoredIndex(format, found.whole);
  return paths.flatMap((path) => (found.edits.has(path) ? found.edits.get(path) : whole.find(path)) ?? []);
}

/** Writes the stack's index, with `more` edits, to the new file `path`. */
export function writeStackIndex(
  format: ObjectFormat,
  layers: Directories,
  more: IndexEdits,
  path: string,
): void {
  const found = read(format, layers);
  if (!found) throw new AwbsError("E_CORRUPT", "An index in the cache is damaged.", hints.pruneCaches());
  const edits = Array.from(new Map([...found.edits, ...more]), ([name, entry]) => ({ path: name, entry }));
  const file = openSync(path, "wx");
  try {
    const parts =
      edits.length > 0 ? new StoredIndex(format, found.whole).patched(edits.sort(byPath)) : [found.whole];
    for (const part of parts) writeFileSync(file, part);
  } finally {
    closeSync(file);
  }
}

/** Gives the new layer `draft` its index, and returns the size of that. `edits` must be in the order of their paths. */
export function writeLayerIndex(
  format: ObjectFormat,
  draft: string,
  below: Directories,
  edits: IndexEdits,
): number {
  const isWhole = below.length === 0 || edits.size > FEW_CHANGES;
  const file = join(draft, isWhole ? WHOLE : CHANGES);
  if (isWhole && below.length > 0) writeStackIndex(format, below, edits, file);
  else {
    const oid = "0".repeat(2 * digestBytes(format));
    writeFileSync(
      file,
      encodeIndex(
        format,
        Array.from(edits, ([path, entry]) => entry ?? { path, mode: REGULAR, oid }),
      ),
    );
  }
  return lstat(file)!.size;
}
