// Threads that share the reading of thousands of packed blobs. Each takes the next run of them, in the order of the packs.
import { availableParallelism } from "node:os";
import { parentPort, Worker, workerData } from "node:worker_threads";
import { packagePath } from "../system/package.js";
import { BLOB, Pack, type OpenPack, type PackedObject } from "./pack-file.js";
import { PackReader } from "./packed-objects.js";

/** Git has read fewer by the time that the threads have started. */
export const MANY_BLOBS = 2000;
const MAX_THREADS = 4;
const BLOBS_IN_A_RUN = 128;

/** The blobs are in columns, since threads pass strings and typed arrays far more quickly than objects. */
interface Share<Job> {
  job: Job;
  packs: OpenPack[];
  rows: Uint32Array;
  packNumbers: Uint8Array;
  offsets: Float64Array;
  /** Shared: the first blob that no thread has taken. */
  next: Int32Array;
}

/**
 * Runs the module `script`, which calls `eachPackedBlob`, on those of `blobs` that have been found. Any blob may be
 * passed over, so the script notes what it has done in shared memory of the `job`.
 */
export async function readInThreads(
  script: string,
  job: object,
  blobs: readonly (PackedObject | undefined)[],
  onRead: (blobs: number) => void,
): Promise<void> {
  const packs = [...new Set(blobs.map((blob) => blob?.pack))].filter((pack) => !!pack);
  const numberOf = (row: number): number => packs.indexOf(blobs[row]!.pack);
  const rows = [...blobs.keys()].filter((row) => blobs[row]);
  if (rows.length < MANY_BLOBS) return;
  rows.sort((a, b) => numberOf(a) - numberOf(b) || blobs[a]!.offset - blobs[b]!.offset);
  const share: Share<object> = {
    job,
    packs: packs.map(({ open }) => open),
    rows: new Uint32Array(rows),
    packNumbers: new Uint8Array(rows.map(numberOf)),
    offsets: new Float64Array(rows.map((row) => blobs[row]!.offset)),
    next: new Int32Array(new SharedArrayBuffer(4)),
  };
  const runThread = (): Promise<unknown> =>
    new Promise((resolve) =>
      new Worker(packagePath(script), { workerData: share, execArgv: [] })
        .on("message", onRead)
        .on("error", () => undefined)
        .on("exit", resolve),
    );
  await Promise.allSettled(Array.from({ length: Math.min(availableParallelism(), MAX_THREADS) }, runThread));
}

/** In a thread of `readInThreads`: the job that it was given. */
export const jobOfThread = <Job>(): Job => (workerData as Share<Job>).job;

/** In a thread of `readInThreads`. `row` is the blob's place in the list, and `data` lasts only during the call. */
export function eachPackedBlob(work: (row: number, data: Buffer) => void): void {
  const { rows, packNumbers, offsets, next, ...share } = workerData as Share<unknown>;
  const packs = share.packs.map((pack) => new Pack(pack));
  const reader = new PackReader();
  for (let first; (first = Atomics.add(next, 0, BLOBS_IN_A_RUN)) < rows.length;) {
    const end = Math.min(first + BLOBS_IN_A_RUN, rows.length);
    for (let at = first; at < end; at++) {
      try {
        const { type, data } = reader.read(packs[packNumbers[at]!]!, offsets[at]!);
        if (type === BLOB) work(rows[at]!, data);
      } catch {
        // Git tries it next, and names the cause if it fails too.
      }
    }
    parentPort!.postMessage(end - first);
  }
}
