import { extras, method } from "../../context/method.js";
import { repositoryPath } from "../../context/user-paths.js";
import { repositoryPattern } from "../../context/user-patterns.js";
import { confinement, type Visible } from "../view/visibility.js";

/** Searches the paths and summaries of the trusted commit. `visible` confines it, as `view` does, to the files that pass. */
export const query = method({
  summary: "Find files by path, summary, tag or content",
  options: "IndexQueryOptions",
  result: "IndexQueryResult",
  access: "view",
  extras: extras<{ visible?: Visible | undefined }>("visible"),
  tool: { name: "query", effect: "reads", advice: "To search contents, give grep." },
  async run(context, { view, under, glob, ...options }, { visible }) {
    const { search } = await import("../../search-index/search.js");
    return search(context, {
      ...options,
      under: under === undefined ? "" : repositoryPath(context, under),
      glob: glob?.map((pattern) => repositoryPattern(context, pattern)),
      visible: await confinement(context, view, visible),
    });
  },
});

/** Builds the index anew. Queries do this themselves when they must. */
export const rebuildIndex = method({
  summary: "Build the index anew from the ledger and Git",
  options: "NoneOptions",
  result: "IndexRebuildResult",
  access: "reads",
  async run({ ledger, home }) {
    const { PathIndex } = await import("../../search-index/path-index.js");
    const { records, trustedCommit } = await new PathIndex(ledger, home).rebuild();
    return { records, trustedCommit };
  },
});
