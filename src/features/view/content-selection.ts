// The files of a view that `--read-find` and `--read-linked` choose by their contents.
import { AwbsError } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import type { ViewCreateOptions } from "../../format/types.js";
import type { Visible } from "./visibility.js";

export type ContentSelection = Pick<ViewCreateOptions, "readFind" | "top" | "readLinked" | "depth">;

export function refuseStrayCounts({ readFind = [], top, readLinked = [], depth }: ContentSelection): void {
  if (top !== undefined && readFind.length === 0)
    throw new AwbsError(
      "E_USAGE",
      "--top counts the files of --read-find.",
      "Add `--read-find TEXT`, or leave --top out.",
    );
  if (depth !== undefined && readLinked.length === 0)
    throw new AwbsError(
      "E_USAGE",
      "--depth counts the steps of --read-linked.",
      "Add `--read-linked PATH`, or leave --depth out.",
    );
}

/** Each with whether a stale summary may have counted for it. */
export async function foundFor(
  context: Context,
  text: string,
  limit: number | undefined,
  visible: Visible | undefined,
): Promise<{ path: string; stale?: boolean }[]> {
  const { findFiles } = await import("../../search-index/find/find.js");
  return (await findFiles(context, { text, limit, visible })).entries;
}

export async function linkedWith(
  context: Context,
  path: string,
  depth: number,
  visible: Visible | undefined,
): Promise<string[]> {
  const [{ Links }, { trustedFiles }] = await Promise.all([
    import("../../search-index/links/links.js"),
    import("../../search-index/links/trusted-files.js"),
  ]);
  return new Links(await trustedFiles(context, visible)).around(path, depth);
}
