import type { Context } from "../../context/context.js";
import type { IndexLinksResult } from "../../format/types.js";
import { Links } from "../../search-index/links/links.js";
import { linkText } from "../../search-index/links/trusted-files.js";
import type { LiveView } from "./live-view.js";
import { chooseFiles, filesUnder } from "./search-contents.js";

/** The links of a file among the view's files as they are now. */
export function liveLinks(context: Context, live: LiveView, path: string): Promise<IndexLinksResult> {
  return new Links({
    paths: filesUnder(live, "", ""),
    holding: async (need) => [...(await chooseFiles(context, live, "", need)).keys()],
    text: async (file) => linkText(live.files.bytes(file)),
  }).of(path);
}
