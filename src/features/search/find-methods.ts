// From a task's words to files, and from a file to its parts, its neighbours and its earlier versions.
import { extras, method } from "../../context/method.js";
import { repositoryPath } from "../../context/user-paths.js";
import { confinement, type Visible } from "../view/visibility.js";
import { BRIEF_FIND, READ_TOOL } from "./briefs.js";

export const find = method({
  summary: "Rank the files that a task will need, from its words",
  options: "IndexFindOptions",
  result: "IndexFindResult",
  access: "view",
  extras: extras<{ visible?: Visible | undefined }>("visible"),
  tool: {
    name: "find",
    effect: "reads",
    advice: "Give a sentence or a whole issue. No word has to match.",
    brief: BRIEF_FIND,
  },
  async run(context, { text, limit, view, under }, given) {
    const visible = await confinement(context, view, given.visible);
    const { findFiles } = await import("../../search-index/find/find.js");
    return findFiles(context, {
      text,
      limit,
      visible,
      under: under === undefined ? "" : repositoryPath(context, under),
    });
  },
});

export const outline = method({
  summary: "List a file's headings or definitions, with their lines",
  options: "IndexOutlineOptions",
  result: "IndexOutlineResult",
  access: "view",
  tool: { name: "outline", effect: "reads", advice: "Then read just the section or symbol that you need." },
  run: async (context, options) => (await import("./versions.js")).outlineVersion(context, options),
});

export const links = method({
  summary: "List what a file imports or links to, and what points at it",
  options: "IndexLinksOptions",
  result: "IndexLinksResult",
  access: "view",
  tool: { name: "links", effect: "reads" },
  async run(context, { path, view }) {
    const [{ Links }, { trustedFiles }] = await Promise.all([
      import("../../search-index/links/links.js"),
      import("../../search-index/links/trusted-files.js"),
    ]);
    const graph = new Links(await trustedFiles(context, await confinement(context, view)));
    return graph.of(repositoryPath(context, path));
  },
});

export const show = method({
  summary: "Read a file as it is in the trusted commit, or in an earlier one",
  options: "FileShowOptions",
  result: "ShowResult",
  access: "view",
  tool: READ_TOOL,
  run: async (context, options) => (await import("./versions.js")).showVersion(context, options),
});
