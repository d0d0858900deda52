import type { IndexQueryOptions, IndexQueryResult, IndexRebuildResult } from "../../format/types.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { repositoryPath } from "../../context/user-paths.js";
import { repositoryPattern } from "../../context/user-patterns.js";
import { confinement, type Visible } from "../view/visibility.js";

/** Searches the paths and summaries of the trusted commit. `visible` confines it, as `view` does, to the files that pass. */
export function query(
  context: Context,
  { visible, ...given }: IndexQueryOptions & { visible?: Visible | undefined } = {},
): Promise<IndexQueryResult> {
  return method("IndexQueryOptions", async (_, { view, under, glob, ...options }) => {
    const { search } = await import("../../search-index/search.js");
    return search(context, {
      ...options,
      under: under === undefined ? "" : repositoryPath(context, under),
      glob: glob?.map((pattern) => repositoryPattern(context, pattern)),
      visible: await confinement(context, view, visible),
    });
  })(context, given);
}

/** Builds the index anew. Queries do this themselves when they must. */
export const rebuildIndex = method("NoneOptions", async ({ ledger, home }): Promise<IndexRebuildResult> => {
  const { PathIndex } = await import("../../search-index/path-index.js");
  const { records, trustedCommit } = await new PathIndex(ledger, home).rebuild();
  return { records, trustedCommit };
});
