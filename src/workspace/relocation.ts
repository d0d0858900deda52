// A registry is copied with its repository. This works out what one of its records means in the copy: the workspace
// may have been copied too, or still belong to the original, or be ours now because the original is gone.
import { basename, dirname, join, relative, resolve } from "node:path";
import type { WorkspaceRecord } from "../format/types.js";
import { isCloneInPlace, pinsWithCloneId } from "../ledger/pins.js";
import { directoryIdentity, realPath } from "../system/files.js";
import { readManifest } from "./manifest.js";

interface Whereabouts {
  commonDir: string;
  home: string;
  /** Whether the database at `commonDir` has a record for `path`. */
  claims(commonDir: string, path: string): boolean;
}

/** Where this database's workspace is for a record that was written elsewhere; undefined if it has none. */
export function relocate(record: WorkspaceRecord, here: Whereabouts): string | undefined {
  const owner = formerDatabases(record, here).find(
    (former) => realPath(former) !== here.commonDir && here.claims(former, record.path),
  );
  if (!owner && directoryIdentity(record.path) === record.identity) return record.path;
  return copyOf(record, here) ?? (owner ? undefined : record.path);
}

/** The database that wrote the record may have moved since, and version 0.1.0 named none, so the manifest is asked too. */
function formerDatabases({ database, path }: WorkspaceRecord, { home }: Whereabouts): string[] {
  const manifest = readManifest(path);
  const pins = manifest ? pinsWithCloneId(home, manifest.cloneId) : [];
  return [
    ...(database === undefined ? [] : [database]),
    ...pins.filter(isCloneInPlace).map((pin) => pin.path),
  ];
}

/** A copy lies under the same name in this home, or in the same place as seen from this repository. */
function copyOf({ database, path, viewId }: WorkspaceRecord, here: Whereabouts): string | undefined {
  const candidates = [
    basename(dirname(path)) === "workspaces" && join(here.home, "workspaces", basename(path)),
    database !== undefined && resolve(here.commonDir, relative(database, path)),
  ];
  return candidates
    .flatMap((candidate) => (candidate ? [realPath(candidate)] : []))
    .find(
      (candidate) =>
        candidate !== path &&
        directoryIdentity(candidate) &&
        (readManifest(candidate)?.viewId ?? basename(candidate)) === viewId,
    );
}
