// The thread that hashes blobs straight from Git's packs.
import { lfsPointerIn } from "./lfs.js";
import { objectId, type ObjectFormat } from "./objects.js";
import { eachPackedBlob, jobOfThread } from "./pack-threads.js";

export interface RehashingJob {
  format: ObjectFormat;
  /** With a space between them. */
  oids: string;
  /** Shared: 1 for each blob that hashes to its id and is no pointer of Git LFS. */
  settled: Uint8Array;
}

const { format, settled, ...job } = jobOfThread<RehashingJob>();
const oids = job.oids.split(" ");

eachPackedBlob((row, data) => {
  if (objectId(format, "blob", data) === oids[row] && !lfsPointerIn(data)) settled[row] = 1;
});
