// What the index holds for one path, and the keys under which it is found.
import { sha256 } from "../base/hash.js";
import { encodePath, extensionOf, nameOf, parentOf } from "../base/paths.js";
import { count } from "../base/text.js";
import type { IndexEntry, Summary } from "../format/types.js";
import { fold, storedWords, withPlainNumbers } from "./words.js";

export interface Change {
  commit: string;
  seconds: number;
  changesetId?: string | undefined;
}

export interface PathRecord {
  /** The path, with a slash after a directory: history may hold both a file and a directory of one name. */
  key: string;
  kind: IndexEntry["kind"];
  oid: string;
  size?: number | undefined;
  change: Change;
  /** Set once it has been removed. */
  lastHeldBy?: string | undefined;
  summary?: Summary | undefined;
}

/** How much a match counts: at most 15. */
const WEIGHTS = { stem: 15, label: 10, name: 8, summary: 5, directory: 2 };

export const pathOf = ({ key }: Pick<PathRecord, "key">): string =>
  key.endsWith("/") ? key.slice(0, -1) : key;

/** LMDB's keys are short, and must be text. */
export const asKey = (text: string): string =>
  text.length < 300 && !/[^ -\ud7ff]/.test(text) ? text : `/${sha256(encodePath(text))}`;

export const CHANGED = "=changed ";

/** The inverse of `facet.changed`. */
export function changeIn(key: string): Change {
  const [, seconds, commit] = key.split(" ");
  return { commit: commit!, seconds: Number(seconds) };
}

/** The keys that filters look up. No word starts with "=". */
export const facet = {
  of: (name: IndexEntry["kind"] | "removed" | "stale" | "unsummarized" | "described"): string => `=${name}`,
  in: (directory: string): string => `=in ${asKey(directory)}`,
  changed: ({ seconds, commit }: Change): string => `${CHANGED}${seconds} ${commit}`,
  tag: (tag: string): string => `=tag ${asKey(fold(tag.trim()))}`,
  resource: (name: string): string => `=resource ${asKey(fold(name.trim()))}`,
};

const isStale = ({ summary, oid }: PathRecord): boolean => !!summary?.text && summary.oid !== oid;

const labelsOf = (summary: PathRecord["summary"]): string[] =>
  summary ? [...summary.tags, ...(summary.resource === undefined ? [] : [summary.resource])] : [];

export const searchedTexts = (record: Pick<PathRecord, "key" | "summary">): string[] => [
  pathOf(record),
  record.summary?.text ?? "",
  ...labelsOf(record.summary),
];

/** Neighbours share their directory, so the last one's keys are kept. */
let above = { directory: "", keys: [] as string[] };

function keysOfDirectory(directory: string): string[] {
  if (directory !== above.directory) {
    above = { directory, keys: storedWords(directory) };
    for (let up = directory; up; up = parentOf(up)) above.keys.push(facet.in(up));
  }
  return above.keys;
}

/** Neighbours often share their last change too, and a new string would be hashed anew. */
let latest: { change: Change; key: string } | undefined;

function keyOfChange(change: Change): string {
  if (change !== latest?.change) latest = { change, key: facet.changed(change) };
  return latest.key;
}

interface KeySink {
  key(key: string, weight: number): void;
  /** Stands for each of its stored words. */
  text(text: string, weight: number): void;
}

/** Gives `add` the words and facets of a record. Where a key comes twice, its last weight counts. */
export function addKeysOf(record: PathRecord, add: KeySink): void {
  const { summary, kind } = record;
  const path = pathOf(record);
  for (const key of keysOfDirectory(parentOf(path))) add.key(key, WEIGHTS.directory);
  if (summary) add.text(summary.text, WEIGHTS.summary);
  const nameWords = storedWords(nameOf(path));
  for (const word of nameWords) add.key(word, WEIGHTS.name);
  for (const label of labelsOf(summary)) add.text(label, WEIGHTS.label);
  const stem = withPlainNumbers(fold(nameOf(path))).replace(/(?!^)\.[^.]*$|[._-]/g, "");
  if (nameWords.includes(stem)) add.key(stem, WEIGHTS.stem);

  const facets = [facet.of(kind), keyOfChange(record.change)];
  if (record.lastHeldBy) facets.push(facet.of("removed"));
  if (!summary?.text) facets.push(facet.of("unsummarized"));
  if (isStale(record)) facets.push(facet.of("stale"));
  if (summary) facets.push(facet.of("described"), ...summary.tags.map(facet.tag));
  if (summary?.resource) facets.push(facet.resource(summary.resource));
  for (const key of facets) add.key(key, 1);
}

function mechanicalSummary({ kind, size }: PathRecord, type: string | null): string {
  if (kind !== "file")
    return { directory: "Directory", symlink: "Symbolic link", submodule: "Submodule" }[kind];
  return `${type ? `${type.toUpperCase()} file` : "File"}${size === undefined ? "" : ` of ${count(size, "byte")}`}`;
}

export function entryOf(record: PathRecord): IndexEntry {
  const { kind, oid, size, change, lastHeldBy, summary } = record;
  const path = pathOf(record);
  const type = (kind === "file" && extensionOf(path)) || null;
  return {
    path,
    kind,
    status: lastHeldBy ? "removed" : "active",
    type,
    size: size ?? null,
    oid,
    commit: change.commit,
    time: new Date(change.seconds * 1000).toISOString(),
    changesetId: change.changesetId ?? null,
    lastHeldBy: lastHeldBy ?? null,
    summary: summary?.text || mechanicalSummary(record, type),
    summarySource: summary?.text ? "written" : "mechanical",
    tags: summary?.tags ?? [],
    resource: summary?.resource ?? null,
    metadata: summary?.metadata ?? {},
    stale: isStale(record),
  };
}
