// What a refresh could not merge. Text gets Git's markers; anything else gets a note beside it.
import { sha256 } from "../base/hash.js";
import { LIMITS } from "../base/limits.js";
import { childOf, nameOf, parentOf } from "../base/paths.js";
import type { PathReason, WorkspaceConflict } from "../format/types.js";
import { inDirectory } from "../system/confined.js";
import { lstat, readUntrustedFile } from "../system/files.js";

export const OUR_SIDE = "workspace";
export const NO_FILE_NOTE =
  "The trusted commit has no regular file at this path. Delete this note once the path is as it should be.\n";

const MARKER = /^(<{7} workspace|>{7} trusted)\r?$/m;
const NOTE_SUFFIX = ".awbs-conflict";

export function noteFor(path: string): string {
  const fits = Buffer.byteLength(nameOf(path) + NOTE_SUFFIX) <= LIMITS.nameBytes;
  return (fits ? path : childOf(parentOf(path), sha256(path))) + NOTE_SUFFIX;
}

export function unresolved(root: string, conflicts: readonly WorkspaceConflict[] = []): WorkspaceConflict[] {
  return conflicts.filter(({ path, note }) =>
    inDirectory(root, parentOf(note ?? path), { create: false }, (at) =>
      note === undefined
        ? MARKER.test(readUntrustedFile(at(nameOf(path)), LIMITS.recordBytes)?.toString("latin1") ?? "")
        : lstat(at(nameOf(note))) !== undefined,
    ),
  );
}

export const conflictViolation = ({ path, note }: WorkspaceConflict): PathReason => ({
  path,
  reason:
    note === undefined
      ? "an unresolved conflict; edit it and remove the markers"
      : `an unresolved conflict; the trusted side is in ${note}, which is to be deleted once it is settled`,
});
