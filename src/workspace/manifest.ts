import { existsSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../base/encoding.js";
import { AwbsError } from "../base/errors.js";
import { VIEW_MANIFEST } from "../base/paths.js";
import type { ViewManifest } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { inDirectory, moveIn } from "../system/confined.js";
import { lstat, readUntrustedFile, replaceFile, upFrom } from "../system/files.js";

const MAX_BYTES = 32 * 1024 * 1024;

/** Only a workspace's own Git directory has this file, which outlives a `git clean -x` that takes the manifest. */
export const OUTER_ATTRIBUTES = "info/outer-attributes";

export function writeManifest(workspace: string, manifest: ViewManifest): void {
  replaceFile(join(workspace, VIEW_MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
}

/** For a workspace in use. Written in place, the draft could outlive a crash and be collected as the agent's file. */
export function replaceManifest(workspace: string, manifest: ViewManifest, scratch: string): void {
  writeManifest(scratch, manifest);
  inDirectory(workspace, "", { create: false }, (at) =>
    moveIn(join(scratch, VIEW_MANIFEST), at, VIEW_MANIFEST),
  );
}

/** What the agent's copy of the manifest claims; undefined when it is absent or damaged. */
export function readManifest(workspace: string): ViewManifest | undefined {
  const bytes = readUntrustedFile(join(workspace, VIEW_MANIFEST), MAX_BYTES);
  try {
    return (
      bytes &&
      parseRecord(
        "ViewManifest",
        decodeText(bytes, VIEW_MANIFEST),
        (problem) => new AwbsError("E_CORRUPT", problem, ""),
      )
    );
  } catch {
    return undefined;
  }
}

/** The top of the workspace around `directory`, going by its own files. Another repository nearer than that wins. */
export function enclosingWorkspace(directory: string): string | undefined {
  for (const candidate of upFrom(directory)) {
    if (lstat(join(candidate, VIEW_MANIFEST))) return candidate;
    if (lstat(join(candidate, ".git")))
      return existsSync(join(candidate, ".git", OUTER_ATTRIBUTES)) ? candidate : undefined;
  }
  return undefined;
}
