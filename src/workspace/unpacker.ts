// The thread that writes files from Git's packs. Several share one job, and each takes the next run of files.
import { closeSync, fstatSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { onDisk, parentOf } from "../base/paths.js";
import { BLOB, Pack, type OpenPack } from "../git/pack-file.js";
import { PackReader } from "../git/packed-objects.js";
import { putStamp } from "./stamp-table.js";

/** The files are in columns, since threads pass strings and typed arrays far more quickly than objects. */
export interface UnpackingJob {
  directory: string;
  packs: OpenPack[];
  /** With NUL between them. */
  paths: string;
  packNumbers: Uint8Array;
  offsets: Float64Array;
  permissions: Uint16Array;
  /** Shared: the first file that no thread has taken. */
  next: Int32Array;
  /** Shared: the stamp of each file that has been written. */
  stamps: Float64Array;
}

const FILES_IN_A_RUN = 128;

const { packNumbers, offsets, permissions, next, stamps, ...job } = workerData as UnpackingJob;
const paths = job.paths.split("\0");
const packs = job.packs.map((pack) => new Pack(pack));
const reader = new PackReader();
const directories = new Set([""]);

function unpack(row: number): void {
  const { type, data } = reader.read(packs[packNumbers[row]!]!, offsets[row]!);
  if (type !== BLOB) return;
  const parent = parentOf(paths[row]!);
  if (!directories.has(parent)) mkdirSync(onDisk(job.directory, parent), { recursive: true });
  directories.add(parent);
  const descriptor = openSync(onDisk(job.directory, paths[row]!), "wx", permissions[row]);
  try {
    writeFileSync(descriptor, data);
    putStamp(stamps, row, fstatSync(descriptor));
  } finally {
    closeSync(descriptor);
  }
}

for (let first; (first = Atomics.add(next, 0, FILES_IN_A_RUN)) < paths.length;) {
  const end = Math.min(first + FILES_IN_A_RUN, paths.length);
  for (let row = first; row < end; row++) {
    try {
      unpack(row);
    } catch {
      // Git tries it next, and names the cause if it fails too.
    }
  }
  parentPort!.postMessage(end - first);
}
