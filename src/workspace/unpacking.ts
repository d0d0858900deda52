// Writes thousands of files straight from the packs, where Git would not convert them. Inflating is most of that work,
// and Node's zlib is quicker than the one that Git usually has.
import { attributesOf } from "../git/convert.js";
import { digestBytes, type IndexEntry } from "../git/index-file.js";
import { MANY_BLOBS, readInThreads } from "../git/pack-threads.js";
import { Packs } from "../git/packed-objects.js";
import type { Repository } from "../git/repository.js";
import { EXECUTABLE, isRegular, type TreeFile } from "../git/tree.js";
import { convertsNothing, endsLinesWithCrlf } from "../git/verbatim.js";
import { STAMP_NUMBERS, stampAt } from "./stamp-table.js";
import type { UnpackingJob } from "./unpacker.js";

const permissionsOf = ({ mode }: TreeFile): number => (mode === EXECUTABLE ? 0o777 : 0o666);

/** Stamps each of `entries` that it has written. The others are left to Git. */
export async function unpackFiles(
  repo: Repository,
  directory: string,
  { entries, attributes }: { entries: readonly IndexEntry[]; attributes: readonly TreeFile[] },
  onWritten: (files: number) => void,
): Promise<void> {
  const files = entries.filter(isRegular);
  if (files.length < MANY_BLOBS || endsLinesWithCrlf(repo)) return;
  const plain = (await convertsNothing(repo, attributes))
    ? files
    : await unconverted(repo, files, attributes);
  await unpackInThreads(repo, directory, plain, onWritten);
}

async function unconverted(
  repo: Repository,
  files: readonly IndexEntry[],
  known: readonly TreeFile[],
): Promise<IndexEntry[]> {
  const paths = files.map(({ path }) => path);
  const names = ["eol", "filter", "ident", "working-tree-encoding"];
  const rules = await attributesOf(repo, undefined, paths, { known, names });
  const isHarmless = ([name, value]: [string, string]): boolean =>
    value === "unset" || (name === "eol" && value === "lf");
  return files.filter(({ path }) => Object.entries(rules.get(path) ?? {}).every(isHarmless));
}

async function unpackInThreads(
  repo: Repository,
  directory: string,
  files: readonly IndexEntry[],
  onWritten: (files: number) => void,
): Promise<void> {
  const packs = new Packs(repo.objectDirectory, digestBytes(repo.objects.format));
  try {
    const job: UnpackingJob = {
      directory,
      paths: files.map(({ path }) => path).join("\0"),
      permissions: new Uint16Array(files.map(permissionsOf)),
      stamps: new Float64Array(new SharedArrayBuffer(8 * STAMP_NUMBERS * files.length)),
    };
    await readInThreads("dist/workspace/unpacker.js", job, packs.locate(files), onWritten);
    files.forEach((file, at) => (file.stamp = stampAt(job.stamps, at)));
  } finally {
    packs.close();
  }
}
