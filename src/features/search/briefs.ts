// What a model is told of each result, unless it asks for detail.
import { shortened } from "../../base/text.js";
import type { BriefTerms, ToolTerms } from "../../context/method.js";
import type { IndexEntry, IndexFindResult } from "../../format/types.js";

const SUMMARY_LENGTH = 100;
const LINE_LENGTH = 160;

export const BRIEF_QUERY: BriefTerms = {
  limit: 30,
  entry: ({ path, kind, lastHeldBy, summary, summarySource, stale, tags, resource, lines }: IndexEntry) => ({
    path,
    ...(kind !== "file" && { kind }),
    ...(lastHeldBy && { status: "removed", lastHeldBy }),
    ...(summarySource === "written" && { summary: shortened(summary, SUMMARY_LENGTH) }),
    ...(stale && { stale }),
    ...(tags.length > 0 && { tags: tags.slice(0, 5) }),
    ...(resource && { resource }),
    ...(lines && {
      lines: lines.slice(0, 1).map((line) => ({ ...line, text: shortened(line.text, LINE_LENGTH) })),
    }),
  }),
};

export const BRIEF_FIND: BriefTerms = {
  limit: 10,
  entry: ({ path, score, snippets, summary, stale }: IndexFindResult["entries"][number]) => ({
    path,
    score,
    snippets: snippets.slice(0, 1),
    ...(summary && { summary: shortened(summary, SUMMARY_LENGTH) }),
    ...(stale && { stale }),
  }),
};

/** A tool that reads a file stops at a line, well before its result would have to be split. */
export const READ_TOOL: ToolTerms = {
  name: "read",
  effect: "reads",
  advice: "A document comes as text, and an image as an image. Go on at nextLine.",
  without: ["raw", "image"],
  defaults: { maxBytes: 16_000, image: true },
  givesFile: true,
};
