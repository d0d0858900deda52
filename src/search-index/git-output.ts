// Reading much from Git at once.
import { availableParallelism } from "node:os";
import { allFinished, chunks } from "../base/collections.js";
import type { Repository } from "../git/repository.js";
import { unreadableOutput } from "../git/unreadable-output.js";

/** Fewer are not worth starting another Git. */
const SIZES_FOR_A_PROCESS = 10_000;

/** The fields of a stream that each end in `separator`, a chunk's worth at a time. */
export async function* fieldsOf(
  output: AsyncIterable<Buffer>,
  separator: "\0" | "\n",
  encoding: "latin1" | "utf8" = "latin1",
): AsyncGenerator<string[]> {
  let unfinished: Buffer[] = [];
  for await (const chunk of output) {
    const end = chunk.lastIndexOf(separator);
    if (end >= 0) {
      yield Buffer.concat([...unfinished, chunk.subarray(0, end)])
        .toString(encoding)
        .split(separator);
      unfinished = [];
    }
    unfinished.push(chunk.subarray(end + 1));
  }
}

/** The size of each object, or undefined where this clone lacks it. */
export async function sizesOf(repo: Repository, oids: readonly string[]): Promise<(number | undefined)[]> {
  if (oids.length === 0) return [];
  if (repo.isPartial) return sizesWithoutFetching(repo, oids);
  const share = Math.max(SIZES_FOR_A_PROCESS, Math.ceil(oids.length / availableParallelism()));
  return (await allFinished(Array.from(chunks(oids, share), (some) => askForSizes(repo, some)))).flat();
}

async function askForSizes(repo: Repository, oids: readonly string[]): Promise<(number | undefined)[]> {
  const sizes: (number | undefined)[] = [];
  const output = repo.git.stream(["cat-file", "--buffer", "--batch-check=%(objectsize)"], {
    input: `${oids.join("\n")}\n`,
  });
  for await (const lines of fieldsOf(output, "\n"))
    for (const line of lines) sizes.push(/^\d+$/.test(line) ? Number(line) : undefined);
  if (sizes.length !== oids.length) throw unreadableOutput("cat-file");
  return sizes;
}

/** Asked for an object by name, a partial clone would download it. */
async function sizesWithoutFetching(
  repo: Repository,
  oids: readonly string[],
): Promise<(number | undefined)[]> {
  const sizes = new Map<string, number | undefined>(oids.map((oid) => [oid, undefined]));
  const format = "--batch-check=%(objectname) %(objectsize)";
  const output = repo.git.stream(["cat-file", "--buffer", format, "--batch-all-objects", "--unordered"]);
  for await (const lines of fieldsOf(output, "\n")) {
    for (const line of lines) {
      const [oid, size] = line.split(" ");
      if (sizes.has(oid!)) sizes.set(oid!, Number(size));
    }
  }
  return oids.map((oid) => sizes.get(oid));
}

/** The contents of blobs that this clone has, in order. They are not hashed again, so nothing may trust them. */
export async function* blobsOf(repo: Repository, oids: readonly string[]): AsyncGenerator<Buffer> {
  if (oids.length === 0) return;
  const output = repo.git.stream(["cat-file", "--buffer", "--batch=%(objectsize)"], {
    input: `${oids.join("\n")}\n`,
  });
  // Each blob is its size and its content, both followed by a line break.
  let [header, filled] = ["", 0];
  let body: Buffer | undefined;
  for await (const chunk of output) {
    for (let at = 0; at < chunk.length;) {
      if (body) {
        const copied = chunk.copy(body, filled, at);
        at += copied;
        if ((filled += copied) < body.length) break;
        yield body.subarray(0, -1);
        body = undefined;
        continue;
      }
      const end = chunk.indexOf(10, at);
      header += chunk.toString("latin1", at, end < 0 ? undefined : end);
      if (end < 0) break;
      if (!/^\d+$/.test(header)) throw unreadableOutput("cat-file");
      [body, filled, header, at] = [Buffer.allocUnsafeSlow(Number(header) + 1), 0, "", end + 1];
    }
  }
}
