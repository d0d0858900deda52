// A table of blobs as a Git tree. A directory that outgrows LEAF_SIZE splits by the next characters of its
// keys, so that a read or a write touches a few small trees however large the table is.
import { getOrCreate, mapInChunks } from "../base/collections.js";
import type { ObjectBatch, Objects } from "../git/objects.js";
import { asDirectory, DIRECTORY, REGULAR } from "../git/tree.js";
import { listFiles } from "../git/tree-walk.js";

const LEAF_SIZE = 32;
const BULK_ROWS = 1024;

/** A key and its blob; null removes the key. */
export type TableRow = readonly [key: string, blob: string | null];

export async function findRow(
  objects: Objects,
  root: string | undefined,
  key: string,
  digits: number,
): Promise<string | undefined> {
  for (let node = root, rest = key; node; rest = rest.slice(digits)) {
    const tree = await objects.tree(node);
    if (tree.get(rest)?.mode === REGULAR) return tree.get(rest)!.oid;
    node = asDirectory(tree.get(rest.slice(0, digits)));
  }
  return undefined;
}

export const keyOfPath = (path: string): string => path.replaceAll("/", "");

/** The blobs of the keys that start with `prefix`, in key order. */
export async function listRows(
  objects: Objects,
  root: string | undefined,
  prefix: string,
): Promise<Map<string, string>> {
  const enter = (directory: string): boolean =>
    keyOfPath(directory).startsWith(prefix) || prefix.startsWith(keyOfPath(directory));
  const rows = (await listFiles(objects, root, { enter })).map(
    ({ path, oid }) => [keyOfPath(path), oid] as const,
  );
  return new Map(rows.filter(([key]) => key.startsWith(prefix)));
}

/** The new root; undefined for an empty table. The directories above `root` spell each key up to `start`. */
export async function writeRows(
  batch: ObjectBatch,
  root: string | undefined,
  rows: readonly TableRow[],
  digits: number,
  start = 0,
): Promise<string | undefined> {
  const entries = new Map(await batch.tree(root));
  let descending = rows;
  if (entries.values().next().value?.mode !== DIRECTORY) {
    const above = rows[0]?.[0].slice(0, start) ?? "";
    const leaf = new Map<string, TableRow>();
    for (const [rest, { oid }] of entries) leaf.set(above + rest, [above + rest, oid]);
    for (const row of rows) leaf.set(row[0], row);
    descending = [...leaf.values()].filter(([, blob]) => blob);
    entries.clear();
    if (descending.length <= LEAF_SIZE) {
      for (const [key, blob] of descending) entries.set(key.slice(start), { mode: REGULAR, oid: blob! });
      descending = [];
    }
  }
  const groups = new Map<string, TableRow[]>();
  for (const row of descending) getOrCreate(groups, row[0].slice(start, start + digits), () => []).push(row);
  const writeGroup = async ([name, group]: [string, TableRow[]]): Promise<void> => {
    const child = await writeRows(batch, entries.get(name)?.oid, group, digits, start + digits);
    if (child) entries.set(name, { mode: DIRECTORY, oid: child });
    else entries.delete(name);
  };
  // A bulk write takes its groups in turn. In parallel they would hold every level of the table in memory at once.
  if (rows.length > BULK_ROWS) for (const group of groups) await writeGroup(group);
  else await mapInChunks([...groups], writeGroup);
  return entries.size > 0 ? batch.addTree(entries) : undefined;
}
