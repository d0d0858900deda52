// What the index of contents holds for a file, and how that is worked out from its blob.
import { isUtf8 } from "node:buffer";
import { hasWideMark } from "../../base/encoding.js";
import { isBinary } from "../../base/text.js";
import type { Summary } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import { MOST_FILE_BYTES, Unreadable, type Converted } from "../documents/converted.js";
import type { Converter } from "../documents/converter.js";
import type { Reading } from "../documents/readings.js";
import { blobsOf, sizesOf } from "../git-output.js";
import type { Collection } from "./collection.js";
import type { Content, Digest, Digester } from "./digest.js";
import type { NewDocument } from "./segment.js";
import { hashOf } from "./terms.js";

/** For less than this, starting a thread costs more than it saves. */
const THREADED_BYTES = 16 * 1024 * 1024;
const BATCH_BYTES = 512 * 1024;
const BYTES_BEHIND = 96 * 1024 * 1024;

export interface FileRow {
  path: string;
  oid: string;
  /** Why its text is not searched, if it seems to have one. */
  unread?: string;
  /** The name under which the text of a document is stored. It follows from the blob's id. */
  converted?: string;
}

export const FLAGS = {
  binary: 1,
  unread: 2,
  /** It has no signature, so any string may be in it. */
  unindexed: 4,
  /** A checkout holds other text than the blob does. */
  filtered: 8,
};

export const fileAt = (files: Collection<FileRow>, path: string): number | undefined =>
  files.withKey(hashOf(path), (row) => row.path === path);

export const NOT_UTF8 = "it is not UTF-8, and no encoding is named for it";

/** Whether `bytes` are text in some other encoding than UTF-8. */
export const isOtherText = (bytes: Buffer): boolean =>
  hasWideMark(bytes) || (!isBinary(bytes) && !isUtf8(bytes));

interface FileSources {
  repo: Repository;
  converter: Converter;
  readings: Map<string, Reading>;
  summaryOf(path: string): Summary | undefined;
  /** The stored text of that name, or else what `convert` gives, which is then stored. */
  remember(name: string, convert: () => Promise<Converted>): Promise<Converted>;
}

export async function* fileDocuments(
  sources: FileSources,
  files: readonly FileRow[],
): AsyncGenerator<NewDocument<FileRow>> {
  const { repo } = sources;
  const found = await sizesOf(
    repo,
    files.map(({ oid }) => oid),
  );
  const sizes = new Map(files.map((file, at) => [file, found[at]]));
  const isRead = (file: FileRow): boolean => (sizes.get(file) ?? Infinity) <= MOST_FILE_BYTES;
  const read = files.filter(isRead);
  const { digestOf, Digester } = await import("./digest.js");
  const digester = new Digester(read.reduce((sum, file) => sum + sizes.get(file)!, 0) > THREADED_BYTES);
  try {
    yield* readDocuments(sources, read, digester);
  } finally {
    await digester.stop();
  }
  for (const file of files.filter((one) => !isRead(one))) {
    const document = described(sources, file);
    document.flags |= FLAGS.unindexed | FLAGS.unread;
    document.row.unread = sizes.get(file) ? Unreadable.TOO_LARGE : "this partial clone lacks it";
    yield { ...document, ...digestOf(labelsOf(sources, file)) };
  }
}

interface Batch {
  documents: FileDocument[];
  contents: Content[];
  size: number;
}

/** Documents are handed on some way behind the reading, so that their digests are ready. */
async function* readDocuments(
  sources: FileSources,
  files: readonly FileRow[],
  digester: Digester,
): AsyncGenerator<NewDocument<FileRow>> {
  const { repo } = sources;
  const waiting: { documents: FileDocument[]; size: number; digests: Digest[] | Promise<Digest[]> }[] = [];
  let batch: Batch = { documents: [], contents: [], size: 0 };
  let [done, behind] = [0, 0];
  for await (const bytes of blobsOf(
    repo,
    files.map(({ oid }) => oid),
  )) {
    if (done % 64 === 0) repo.onProgress({ task: "Indexing contents", done, total: files.length });
    const document = described(sources, files[done++]!);
    batch.documents.push(document);
    batch.contents.push(await addContent(sources, document, bytes));
    const isLast = done === files.length;
    if ((batch.size += bytes.length) < BATCH_BYTES && !isLast) continue;
    waiting.push({
      documents: batch.documents,
      size: batch.size,
      digests: digester.digest(batch.contents, batch.size),
    });
    behind += batch.size;
    batch = { documents: [], contents: [], size: 0 };
    while (isLast ? waiting.length > 0 : behind > BYTES_BEHIND) {
      const { documents, size, digests } = waiting.shift()!;
      behind -= size;
      yield* (await digests).map((digest, at) => ({ ...documents[at]!, ...digest }));
    }
  }
}

type FileDocument = Required<Pick<NewDocument<FileRow>, "row" | "key" | "flags">>;

const described = ({ readings }: FileSources, { path, oid }: FileRow): FileDocument => ({
  row: { path, oid },
  key: hashOf(path),
  flags: readings.get(path)?.isFiltered ? FLAGS.filtered : 0,
});

function labelsOf({ summaryOf }: FileSources, { path }: FileRow): Content {
  const summary = summaryOf(path);
  return { path, summary: summary && [summary.text, ...summary.tags, summary.resource ?? ""].join("\n") };
}

async function addContent(sources: FileSources, document: FileDocument, bytes: Buffer): Promise<Content> {
  const { row } = document;
  const { reader, isWithheld } = sources.readings.get(row.path) ?? {};
  let text = isBinary(bytes) || !isUtf8(bytes) ? undefined : bytes;
  if (reader) {
    try {
      const name = `${row.oid} ${reader.name}`;
      const converted = await sources.remember(name, () => sources.converter.ofBlob(reader, row.path, bytes));
      [row.converted, text] = [name, Buffer.from(converted.text)];
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      row.unread = error.message;
    }
  } else if (!text && isWithheld) row.unread = hints.vouchForTextconv();
  else if (!text && isOtherText(bytes)) row.unread = NOT_UTF8;
  document.flags |= (isBinary(bytes) ? FLAGS.binary : 0) | (row.unread ? FLAGS.unread : 0);
  return { ...labelsOf(sources, row), bytes, text };
}
