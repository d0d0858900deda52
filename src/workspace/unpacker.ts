// The thread that writes files from Git's packs.
import { closeSync, fstatSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { onDisk, parentOf } from "../base/paths.js";
import { eachPackedBlob, jobOfThread } from "../git/pack-threads.js";
import { putStamp } from "./stamp-table.js";

/** The files are in columns, since threads pass strings and typed arrays far more quickly than objects. */
export interface UnpackingJob {
  directory: string;
  /** With NUL between them. */
  paths: string;
  permissions: Uint16Array;
  /** Shared: the stamp of each file that has been written. */
  stamps: Float64Array;
}

const { permissions, stamps, ...job } = jobOfThread<UnpackingJob>();
const paths = job.paths.split("\0");
const directories = new Set([""]);

eachPackedBlob((row, data) => {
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
});
