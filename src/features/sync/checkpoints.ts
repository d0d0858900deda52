// Where checkpoints are kept: a file holds the newest, and a remote holds one ref for each.
import { mapInChunks } from "../../base/collections.js";
import { decodeText } from "../../base/encoding.js";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import type { Checkpoint } from "../../format/types.js";
import { encodeCommit, ownCommit } from "../../git/commit.js";
import { storeObjects } from "../../git/pack.js";
import { REGULAR } from "../../git/tree.js";
import * as hints from "../../hints/index.js";
import { notACheckpoint, parseCheckpoint, requireExtends } from "../../ledger/checkpoint.js";
import type { Head } from "../../ledger/entry.js";
import type { Ledger } from "../../ledger/ledger.js";
import { CHECKPOINT_REFS } from "../../ledger/ref-names.js";
import type { Listing, Remote } from "../../remote/remote.js";
import { lstat, readUntrustedFile, replaceFile } from "../../system/files.js";

const FILE_NAME = "checkpoint.json";
const MOST_BYTES = 65_536;

/** Proves that `head` extends the checkpoint in `file`, and returns it. */
export async function checkFile(ledger: Ledger, head: Head, file: string): Promise<Checkpoint> {
  const source = printable(file);
  const bytes = readUntrustedFile(file, MOST_BYTES);
  if (!bytes) throw notACheckpoint(source, "it is a directory, or too large");
  const checkpoint = await parseCheckpoint(decodeText(bytes, file), source);
  await requireExtends(ledger, head, [checkpoint], source);
  return checkpoint;
}

/** Proves that `head` extends every checkpoint of its chain on `remote`, and returns the newest. */
export async function checkRemote(ledger: Ledger, head: Head, remote: Remote): Promise<Checkpoint> {
  const listing = await remote.list();
  const checkpoints = await fetchCheckpoints(remote, listing, refsOf(head.chainId, listing));
  if (checkpoints.length === 0) {
    throw new AwbsError(
      "E_NOT_FOUND",
      `${remote.label} holds no checkpoint of chain ${head.chainId}.`,
      hints.writeCheckpoint(),
    );
  }
  await requireExtends(ledger, head, checkpoints, remote.label);
  return checkpoints.at(-1)!;
}

/** An earlier checkpoint is replaced only by one that extends it, so that no evidence of a rewind is lost. */
export async function writeFile(ledger: Ledger, head: Head, file: string, statement: string): Promise<void> {
  if (lstat(file)?.size) await checkFile(ledger, head, file);
  replaceFile(file, statement, { durable: true });
}

/** Sends the statement alone, with none of the database. Returns its ref. */
export async function pushTo(
  ledger: Ledger,
  head: Head,
  remote: Remote,
  { statement, checkpoint }: { statement: string; checkpoint: Checkpoint },
): Promise<string> {
  const { chainId, sequence, entryHash, time } = checkpoint;
  const ref = `${CHECKPOINT_REFS}${chainId}/${String(sequence).padStart(10, "0")}-${shortId(entryHash)}`;
  const listing = await remote.list();
  const newest = await fetchCheckpoints(remote, listing, refsOf(chainId, listing).slice(-1));
  await requireExtends(ledger, head, newest, remote.label);
  if (listing.has(ref)) return ref;
  const batch = ledger.repo.objects.batch();
  const tree = batch.addTree(new Map([[FILE_NAME, { mode: REGULAR, oid: batch.add("blob", statement) }]]));
  const to = batch.add("commit", encodeCommit(ownCommit(tree, [], `Checkpoint ${sequence}\n`, time)));
  await storeObjects(ledger.repo, batch);
  const failure = await remote.push([{ ref, to }]);
  if (failure && !(await remote.list()).has(ref)) throw failure.error;
  return ref;
}

/** Oldest first. */
const refsOf = (chainId: string, listing: Listing): string[] =>
  [...listing.keys()].filter((ref) => ref.startsWith(`${CHECKPOINT_REFS}${chainId}/`)).sort();

async function fetchCheckpoints(remote: Remote, listing: Listing, refs: string[]): Promise<Checkpoint[]> {
  const { objects } = remote.repo;
  await remote.fetch(refs);
  return mapInChunks(refs, async (ref) => {
    const source = `${printable(ref)} of ${remote.label}`;
    const file = (await objects.tree(await objects.treeOf(listing.get(ref)!))).get(FILE_NAME);
    if (!file) throw notACheckpoint(source, `it holds no ${FILE_NAME}`);
    return parseCheckpoint(await objects.text(file.oid, "blob"), source);
  });
}
