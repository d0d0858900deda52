import { extras, method } from "../../context/method.js";
import { repositoryPath } from "../../context/user-paths.js";
import { repositoryPattern } from "../../context/user-patterns.js";
import * as hints from "../../hints/index.js";
import { confinement, type Visible } from "../view/visibility.js";
import { BRIEF_QUERY } from "./briefs.js";

/** Searches the paths and summaries of the trusted commit. `visible` confines it, as `view` does, to the files that pass. */
export const query = method({
  summary: "Find files by path, summary, tag or content",
  options: "IndexQueryOptions",
  result: "IndexQueryResult",
  access: "view",
  extras: extras<{ visible?: Visible | undefined }>("visible"),
  tool: {
    name: "query",
    effect: "reads",
    advice: "Every term must match. To search contents, give grep or regex.",
    brief: BRIEF_QUERY,
  },
  async run(context, { view, under, glob, ...options }, { visible }) {
    const { search } = await import("../../search-index/search.js");
    const result = await search(context, {
      ...options,
      under: under === undefined ? "" : repositoryPath(context, under),
      glob: glob?.map((pattern) => repositoryPattern(context, pattern)),
      visible: await confinement(context, view, visible),
    });
    return result.total === 0
      ? { ...result, hint: findHint(options.terms?.join(" ") || options.grep) }
      : result;
  },
});

const findHint = (words: string | undefined): string => hints.rankInstead(words?.replace(/^-+/, ""));

/** Builds the index anew. Queries do this themselves when they must. */
export const rebuildIndex = method({
  summary: "Build the index anew from the ledger and Git",
  options: "IndexRebuildOptions",
  result: "IndexRebuildResult",
  access: "reads",
  async run({ ledger, home }, { contents }) {
    const { PathIndex } = await import("../../search-index/path-index.js");
    const { records, trustedCommit } = await new PathIndex(ledger, home).rebuild();
    if (contents)
      await new (await import("../../search-index/contents/content-index.js")).ContentIndex(
        ledger,
        home,
      ).rebuild();
    return { records, trustedCommit };
  },
});
