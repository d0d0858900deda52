// Reading and listing a workspace.
import { imageType } from "../../base/media.js";
import type { IndexOutlineResult, WorkspaceListResult, WorkspaceReadResult } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { outlineFile, showFile, type FilePart, type StoredFile } from "../search/file-text.js";
import { liveReadings } from "./live-readings.js";
import type { LiveView } from "./live-view.js";

const DEFAULT_LINES = 400;

async function stored(repo: Repository, live: LiveView, path: string, bytes: Buffer): Promise<StoredFile> {
  return { path, bytes, reading: (await liveReadings(repo, live, [path])).get(path) };
}

export async function readLiveFile(
  repo: Repository,
  live: LiveView,
  path: string,
  part: FilePart,
): Promise<WorkspaceReadResult> {
  const { facts, bytes } = live.files.open(path);
  if (facts.target !== undefined) return { ...facts, kind: "link" };
  if (!bytes) return { ...facts, kind: "large", mediaType: imageType(path) };
  return { ...facts, ...(await showFile(repo, await stored(repo, live, path, bytes), part, DEFAULT_LINES)) };
}

export async function outlineLiveFile(
  repo: Repository,
  live: LiveView,
  path: string,
  encoding?: string,
): Promise<IndexOutlineResult> {
  const { bytes } = live.files.open(path);
  return outlineFile(repo, path, bytes && (await stored(repo, live, path, bytes)), encoding);
}

/** Keeps the `limit` entries nearest the top, in their order. */
export function shallowest(entries: WorkspaceListResult["entries"], limit = Infinity): WorkspaceListResult {
  if (entries.length <= limit) return { entries };
  const depthOf = ({ path }: { path: string }): number => path.split("/").length;
  const kept = new Set(entries.toSorted((left, right) => depthOf(left) - depthOf(right)).slice(0, limit));
  return { entries: entries.filter((entry) => kept.has(entry)), omitted: entries.length - limit };
}
