// A changeset as one text file: a first line, a JSON header, a diff for people, and the content in base64.
import { randomUUID } from "node:crypto";
import { closeSync, createReadStream, fsyncSync, openSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import type { ChangesetFileHeader } from "../format/types.js";
import { lfsObjectOf, lfsObjectPath, type LfsObject } from "../git/lfs.js";
import { diffTree } from "../git/patch.js";
import type { Repository } from "../git/repository.js";
import { GITLINK } from "../git/tree.js";
import * as hints from "../hints/index.js";
import type { LedgerState } from "../ledger/state.js";
import { lstat, makeDirectory, remove } from "../system/files.js";
import { genuineChanges } from "./locate.js";
import type { Changeset } from "./store.js";

export const FIRST_LINE = "git-awbs changeset 1";
export const PAYLOAD_LINE = "payload";
export const LAST_LINE = "end of changeset";
const LINE_BYTES = 3072;

/** The same text in every clone: no attribute or setting decides what is shown. */
export function readableDiff(repo: Repository, from: string, to: string): AsyncGenerator<Buffer> {
  const format = [
    "--patch",
    "--full-index",
    "--find-renames=100%",
    "--diff-algorithm=myers",
    "--no-indent-heuristic",
  ];
  return diffTree(repo, [...format, from, to], ["core.bigFileThreshold=8m", "diff.suppressBlankEmpty=false"]);
}

/** The file appears whole or not at all. */
export async function writeChangesetFile(
  repo: Repository,
  state: LedgerState,
  changeset: Changeset,
  file: string,
): Promise<void> {
  makeDirectory(dirname(file));
  const draft = join(dirname(file), `.${randomUUID()}.tmp`);
  const descriptor = openSync(draft, "wx");
  try {
    await writeParts(repo, state, changeset, (bytes) => writeFileSync(descriptor, bytes));
    fsyncSync(descriptor);
    renameSync(draft, file);
  } finally {
    closeSync(descriptor);
    remove(draft);
  }
}

async function writeParts(
  repo: Repository,
  state: LedgerState,
  changeset: Changeset,
  write: (bytes: string | Buffer) => void,
): Promise<void> {
  const { objects } = repo;
  const { manifest, tree } = changeset;
  const { baseCommit, changes } = await genuineChanges(objects, state, changeset);
  const { chainId } = await state.file("chain");
  const header: ChangesetFileHeader = {
    chainId,
    manifest,
    edits: changes.map(({ path, after }) => ({ path, after })),
  };
  write(`${FIRST_LINE}\n${JSON.stringify(header)}\n\n`);
  for await (const bytes of readableDiff(repo, baseCommit, tree)) write(bytes);
  write(`\n${PAYLOAD_LINE}\n`);

  // Each line decodes by itself. A failed write must not be thrown into the reader of Git's output.
  let failure: Error | undefined;
  const encode = (chunk: Buffer): void => {
    const lines: string[] = [];
    for (let at = 0; at < chunk.length; at += LINE_BYTES)
      lines.push(`${chunk.toString("base64", at, at + LINE_BYTES)}\n`);
    try {
      if (!failure) write(lines.join(""));
    } catch (error) {
      failure = error as Error;
    }
  };
  const blobs = new Map(
    changes.flatMap(({ path, after }) => (after && after.mode !== GITLINK ? [[after.oid, path]] : [])),
  );
  for (const [oid, path] of blobs) {
    write(`blob ${oid}\n`);
    const pointed = await lfsObjectOf(objects, oid, await objects.stream(oid, "blob", encode));
    if (pointed) {
      write(`lfs ${pointed.oid}\n`);
      for await (const chunk of createReadStream(storedContent(repo, path, pointed))) encode(chunk as Buffer);
    }
    if (failure) throw failure;
  }
  write(`\n${LAST_LINE}\n`);
}

function storedContent(repo: Repository, path: string, { oid }: LfsObject): string {
  if (lstat(lfsObjectPath(repo, oid))) return lfsObjectPath(repo, oid);
  throw new AwbsError(
    "E_NOT_FOUND",
    `This clone lacks the Git LFS content of ${printable(path)}.`,
    hints.syncBeforeExport(),
  );
}
