// Writes thousands of files straight from the packs, where Git would not convert them. Inflating is most of that work,
// and Node's zlib is quicker than the one that Git usually has.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { attributesOf } from "../git/convert.js";
import { digestBytes, type IndexEntry } from "../git/index-file.js";
import { Packs } from "../git/packed-objects.js";
import type { Repository } from "../git/repository.js";
import { EXECUTABLE, isRegular, type TreeFile } from "../git/tree.js";
import { convertsNothing, endsLinesWithCrlf } from "../git/verbatim.js";
import { packagePath } from "../system/package.js";
import { STAMP_NUMBERS, stampAt } from "./stamp-table.js";
import type { UnpackingJob } from "./unpacker.js";

/** Git has written fewer by the time that the threads have started. */
const MANY_FILES = 2000;
const MAX_THREADS = 4;

const permissionsOf = ({ mode }: TreeFile): number => (mode === EXECUTABLE ? 0o777 : 0o666);

/** Stamps each of `entries` that it has written. The others are left to Git. */
export async function unpackFiles(
  repo: Repository,
  directory: string,
  { entries, attributes }: { entries: readonly IndexEntry[]; attributes: readonly TreeFile[] },
  onWritten: (files: number) => void,
): Promise<void> {
  const files = entries.filter(isRegular);
  if (files.length < MANY_FILES || endsLinesWithCrlf(repo)) return;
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
    const packed: { file: IndexEntry; pack: number; offset: number }[] = [];
    packs.locate(files).forEach((found, at) => {
      if (found)
        packed.push({ file: files[at]!, pack: packs.loaded.indexOf(found.pack), offset: found.offset });
    });
    if (packed.length < MANY_FILES) return;
    packed.sort((a, b) => a.pack - b.pack || a.offset - b.offset);
    const job: UnpackingJob = {
      directory,
      packs: packs.loaded.map(({ open }) => open),
      paths: packed.map(({ file }) => file.path).join("\0"),
      packNumbers: new Uint8Array(packed.map(({ pack }) => pack)),
      offsets: new Float64Array(packed.map(({ offset }) => offset)),
      permissions: new Uint16Array(packed.map(({ file }) => permissionsOf(file))),
      next: new Int32Array(new SharedArrayBuffer(4)),
      stamps: new Float64Array(new SharedArrayBuffer(8 * STAMP_NUMBERS * packed.length)),
    };
    const threads = Math.min(availableParallelism(), MAX_THREADS);
    await Promise.allSettled(Array.from({ length: threads }, () => runThread(job, onWritten)));
    packed.forEach(({ file }, at) => (file.stamp = stampAt(job.stamps, at)));
  } finally {
    packs.close();
  }
}

const runThread = (workerData: UnpackingJob, onWritten: (files: number) => void): Promise<unknown> =>
  new Promise((resolve) =>
    new Worker(packagePath("dist/workspace/unpacker.js"), { workerData, execArgv: [] })
      .on("message", onWritten)
      // The files that it did not get to have no stamps.
      .on("error", () => undefined)
      .on("exit", resolve),
  );
