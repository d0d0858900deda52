// Reads an exported changeset. Nothing in the file is believed: the changeset is built again from its content.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { relative } from "node:path";
import { AwbsError } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { printable } from "../base/text.js";
import type { ChangesetFileHeader, Contract } from "../format/types.js";
import { keepLfs } from "../git/lfs.js";
import type { ObjectBatch } from "../git/objects.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import { GITLINK } from "../git/tree.js";
import { editTree } from "../git/tree-walk.js";
import * as hints from "../hints/index.js";
import type { Snapshot } from "../ledger/ledger.js";
import { changesBetween, changesetIdOf } from "../rules/changes.js";
import { changeProblem } from "../rules/contract.js";
import { makeDirectory } from "../system/files.js";
import { buildChangeset, WHOLE_VIEW } from "./collect.js";
import { readableDiff } from "./export.js";
import { addDiffLine, damagedFile, streamedLines, unpackFile, type Unpacked } from "./import-file.js";
import type { Changeset } from "./store.js";

/** Stores the content, and puts the changeset into `batch`. */
export function readChangesetFile(
  repo: Repository,
  batch: ObjectBatch,
  snapshot: Snapshot,
  file: string,
): Promise<Changeset> {
  return repo.withScratch(async (scratch) => {
    makeDirectory(scratch);
    const unpacked = await unpackFile(createReadStream(file), scratch);
    const { manifest, edits } = unpacked.header;
    const contract = await contractFor(snapshot, unpacked.header);
    const odd = edits.find((edit) => edit.after && (edit.after.mode === GITLINK || changeProblem(edit)));
    if (odd) throw damagedFile(`no changeset can hold ${printable(odd.path)}`);
    const baseTree = await batch.treeOf(contract.baseCommit);
    const tree = await editTree(batch, baseTree, edits);
    const changes = await changesBetween(batch, baseTree, tree);
    if (changesetIdOf(contract.chainId, contract.viewId, changes) !== manifest.changesetId)
      throw damagedFile("its changes are not what its id says");
    await storeBlobs(repo, unpacked);
    await storeObjects(repo, batch);
    await requireHonestDiff(repo, baseTree, tree, unpacked.diffHash);
    for (const [oid, content] of unpacked.lfs) keepLfs(repo, oid, content);
    return buildChangeset(batch, snapshot, {
      contract,
      edits: changes,
      violations: manifest.violations.filter(({ path }) => path !== WHOLE_VIEW),
      passedOver: manifest.skipped.map((skipped) => ({ ...skipped, isDirectory: false })),
      time: manifest.collectedAt,
      describe: async () => ({ ...manifest, message: manifest.message ?? undefined }),
    });
  });
}

async function contractFor(
  { head, state }: Snapshot,
  { chainId, manifest }: ChangesetFileHeader,
): Promise<Contract> {
  const view = await state.view(manifest.viewId);
  if (view) return view.contract;
  throw chainId === head.chainId
    ? new AwbsError(
        "E_NOT_FOUND",
        `This ledger does not have view ${shortId(manifest.viewId)} yet.`,
        hints.syncBeforeImport(),
      )
    : new AwbsError(
        "E_UNKNOWN_CHAIN",
        `The changeset belongs to another database (chain ${shortId(chainId)}).`,
        hints.importIntoItsChain(),
      );
}

/** Content that this clone already has must be in the file too, or naming its id would copy a hidden file. */
async function storeBlobs(repo: Repository, { header, blobs }: Unpacked): Promise<void> {
  const wanted = [...new Set(header.edits.flatMap(({ after }) => after?.oid ?? []))];
  if (wanted.length !== blobs.size || !wanted.every((oid) => blobs.has(oid)))
    throw damagedFile("its payload does not match its changes");
  if (wanted.length === 0) return;
  const stored = await repo.git.lines(["hash-object", "-w", "--no-filters", "--stdin-paths"], {
    input: wanted.map((oid) => `${relative(repo.commonDir, blobs.get(oid)!)}\n`).join(""),
  });
  if (wanted.some((oid, index) => oid !== stored[index])) throw damagedFile("its payload was altered");
}

/** Someone may have reviewed the file by its diff alone. */
async function requireHonestDiff(repo: Repository, from: string, to: string, claimed: string): Promise<void> {
  const hash = createHash("sha256");
  for await (const line of streamedLines(readableDiff(repo, from, to))) addDiffLine(hash, line);
  if (hash.digest("hex") !== claimed) throw damagedFile("its diff does not show what its payload holds");
}
