// Objects between a client and its service. Each end treats what the other sends as untrusted.
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { mapInChunks } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { keepLfs, lfsObjectPath } from "../../git/lfs.js";
import { UNPACK_LIMIT } from "../../git/pack.js";
import type { Repository } from "../../git/repository.js";
import { revisions } from "../../git/revisions.js";
import type { Snapshot } from "../../ledger/ledger.js";

/** The stored objects whose ids appear in `params`, other than trusted commits, which both ends have. */
export async function objectsNamedIn(
  repo: Repository,
  { state }: Snapshot,
  params: unknown,
): Promise<string[]> {
  const id = new RegExp(`(?<=")[0-9a-f]{${repo.objects.emptyTree.length}}(?=")`, "g");
  const named = await mapInChunks([...new Set(JSON.stringify(params).match(id))], async (oid) =>
    (await repo.objects.sizeOf(oid)) === undefined || (await state.hasTrusted(oid)) ? [] : [oid],
  );
  return named.flat();
}

/**
 * Objects that every holder of the ledger has. The trusted tree is named too, because Git leaves out a commit's tree
 * only when it packs a commit that is built on that one.
 */
export const heldWith = async (repo: Repository, { head }: Snapshot): Promise<string[]> => [
  head.commit,
  await repo.objects.treeOf(head.entry.trustedCommit),
];

/** Whether all that `include` reach is stored, given that all that `exclude` reach is. */
export async function isComplete(
  repo: Repository,
  include: readonly string[],
  exclude: readonly string[],
): Promise<boolean> {
  if (include.length === 0) return true;
  const options = { input: revisions(include, exclude), allow: [128] };
  return (await repo.git.run(["rev-list", "--objects", "--quiet", "--stdin"], options)).status === 0;
}

export const packOf = (
  repo: Repository,
  include: readonly string[],
  exclude: readonly string[],
): AsyncIterable<Buffer> =>
  repo.git.stream(["pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset"], {
    input: revisions(include, exclude),
  });

/** Git files each object under the hash of what arrived. No ref moves. */
export function storePack(repo: Repository, data: AsyncIterable<Buffer>): Promise<void> {
  return repo.withScratch(async (path) => {
    await pipeline(data, createWriteStream(path));
    const file = await open(path);
    const { buffer } = await file.read(Buffer.alloc(12), 0, 12, 0).finally(() => file.close());
    const command =
      buffer.readUInt32BE(8) < UNPACK_LIMIT ? ["unpack-objects", "-q"] : ["index-pack", "--stdin"];
    const input = createReadStream(path);
    await repo.git.run(command, { input }).finally(() => input.destroy());
  });
}

export async function* lfsContent(repo: Repository, oid: string): AsyncGenerator<Buffer> {
  yield* createReadStream(lfsObjectPath(repo, oid));
}

export function storeLfs(repo: Repository, oid: string, data: AsyncIterable<Buffer>): Promise<void> {
  return repo.withScratch(async (path) => {
    const hash = createHash("sha256");
    async function* hashed(): AsyncGenerator<Buffer> {
      for await (const chunk of data) {
        hash.update(chunk);
        yield chunk;
      }
    }
    await pipeline(hashed(), createWriteStream(path));
    if (hash.digest("hex") !== oid) {
      throw new AwbsError(
        "E_CORRUPT",
        `The content sent for LFS object ${oid} does not hash to its id.`,
        "Run `git lfs fsck` where it came from.",
      );
    }
    keepLfs(repo, oid, path);
  });
}
