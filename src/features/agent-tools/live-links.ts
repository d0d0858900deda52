import { encodingNamed } from "../../base/encoding.js";
import type { Context } from "../../context/context.js";
import type { IndexLinksResult } from "../../format/types.js";
import { Links } from "../../search-index/links/links.js";
import { linkText } from "../../search-index/links/trusted-files.js";
import { liveReadings } from "./live-readings.js";
import type { LiveView } from "./live-view.js";
import { chooseFiles, filesUnder } from "./search-contents.js";

/** The links of a file among the view's files as they are now. */
export async function liveLinks(context: Context, live: LiveView, path: string): Promise<IndexLinksResult> {
  const paths = filesUnder(live, "", "");
  const readings = await liveReadings(context.repo, live, paths);
  return new Links({
    paths,
    holding: async (need) => [...(await chooseFiles(context, live, "", need)).keys()],
    async text(file) {
      const [bytes, declared] = [live.files.bytes(file), readings.get(file)?.encoding];
      return linkText(bytes, declared === undefined ? undefined : await encodingNamed(declared, bytes));
    },
  }).of(path);
}
