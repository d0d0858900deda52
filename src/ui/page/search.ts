import { count } from "../../base/text.js";
import type { IndexEntry, IndexQueryOptions } from "../../format/types.js";
import { call } from "./api.js";
import { el, searchBox, withProperties } from "./dom.js";
import { paged, type Page } from "./paged.js";
import { age, badge, empty, loaderFor, pathText, type Panel } from "./parts.js";

const TYPING_PAUSE_MS = 120;

function card({ path, summary, summarySource, tags, stale, time, lines = [] }: IndexEntry): HTMLElement {
  return el(
    "div",
    "card",
    el(
      "div",
      "row",
      pathText(path),
      tags.map((tag) => badge("plain", tag)),
      stale && badge("warn", "stale summary"),
      el("span", "muted push", age(time)),
    ),
    el("p", summarySource === "written" ? "" : "muted", summary),
    lines.map(({ line, text }) => el("div", "found", el("span", "muted", String(line)), text)),
  );
}

async function results(options: IndexQueryOptions): Promise<Page> {
  const { entries, total, nextCursor } = await call("query", options);
  const heading = total > 0 ? el("p", "muted", count(total, "match", "matches")) : empty("Nothing matches");
  return {
    items: [options.cursor === undefined && heading, entries.map(card)],
    next: nextCursor === null ? undefined : () => results({ ...options, cursor: nextCursor }),
  };
}

export function searchPanel(): Panel {
  const list = el("div");
  const load = loaderFor(list);
  let timer: number | undefined;
  const search = (): Promise<void> =>
    load(async () => {
      const text = box.value.trim();
      if (!text)
        return empty("Search the trusted commit", "By words in paths, summaries and tags, or in contents.");
      return paged(await results(inContents.checked ? { grep: text } : { terms: [text] }), "More matches");
    });
  const box = searchBox("Search", () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE_MS);
  });
  const inContents = withProperties(el("input"), { type: "checkbox", onchange: search });
  return {
    element: el(
      "section",
      "sheet",
      el("div", "title", box, el("label", "row", inContents, "In contents")),
      list,
    ),
    show: search,
    opened: () => box.focus(),
    keys: { "/": () => box.select() },
  };
}
