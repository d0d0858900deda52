import { count } from "../../base/text.js";
import type { Change, ChangesetCompareResult, FileSide } from "../../format/types.js";
import { sideBySide, splitAtDifference, type Line, type Row } from "./diff-rows.js";
import { button, el, withProperties, type Child } from "./dom.js";
import { badge, empty, idText, pathText, sizeText } from "./parts.js";

const ROWS_AT_ONCE = 600;
const MOST_CHARACTERS = 5000;
const MODES = { "100644": "file", "100755": "executable", "120000": "link", "160000": "submodule" };
const UNSHOWN = { binary: "Binary file", large: "Too large to show", submodule: "Submodule" };

export function fileDiff(
  change: Change,
  violation: string | undefined,
  compared: ChangesetCompareResult,
): Child {
  const { before, after, hunks } = compared;
  const rows = sideBySide(hunks);
  const [beforeCard, afterCard] = [card(before), card(after)];
  const hasCards = beforeCard !== undefined || afterCard !== undefined;
  return [
    heading(change, violation, rows),
    hasCards && el("div", "sides", figure("Before", before, beforeCard), figure("After", after, afterCard)),
    rows.length > 0 && table(rows),
    rows.length === 0 &&
      !hasCards &&
      empty(before && after ? "The content is unchanged" : "The file is empty"),
  ];
}

function heading(
  { path, from, oldMode, mode }: Change,
  violation: string | undefined,
  rows: Row[],
): HTMLElement {
  const changed = (side: "left" | "right"): number =>
    rows.filter((row) => row.kind === "changed" && row[side]).length;
  const modes = [...new Set([oldMode, mode])].flatMap((each) => (each ? MODES[each] : [])).join(" → ");
  return el(
    "div",
    "diff-heading row",
    from !== undefined && [pathText(from), "→"],
    pathText(path),
    modes !== "file" && badge("warn", modes),
    violation && badge("bad", violation),
    rows.length > 0 &&
      el(
        "span",
        "row push",
        el("b", "add", `+${changed("right")}`),
        el("b", "delete", `−${changed("left")}`),
      ),
  );
}

/** What stands for a version that is not shown as lines. */
function card(side: FileSide | null): HTMLElement | undefined {
  if (side?.image) return withProperties(el("img"), { src: side.image, alt: "The image in this version" });
  if (!side || side.kind === "text" || side.kind === "link") return undefined;
  return el("div", "empty", el("strong", "", UNSHOWN[side.kind]), idText(side.oid));
}

const figure = (title: string, side: FileSide | null, content: Child): HTMLElement =>
  el(
    "figure",
    "",
    el("figcaption", "muted", side ? `${title} · ${sizeText(side.size)}` : title),
    content ?? empty(side ? "Text, shown below" : "No file"),
  );

function table(rows: readonly Row[]): Child {
  const body = el("div", "lines");
  let shown = 0;
  const showMore = (): void => {
    body.append(...rows.slice(shown, (shown += ROWS_AT_ONCE)).map(rowOf));
    more.textContent = `Show more (${count(Math.max(0, rows.length - shown), "line")} left)`;
    more.hidden = shown >= rows.length;
  };
  const more = button("more", "", showMore);
  showMore();
  return [body, more];
}

function rowOf(row: Row): HTMLElement {
  if (row.kind === "gap") return el("div", "gap", count(row.skipped, "unchanged line"));
  const { kind, left, right } = row;
  return kind === "same"
    ? el("div", "line", cells("", left), cells("", right))
    : el("div", "line", cells("removed", left, right), cells("added", right, left));
}

function cells(tone: string, line: Line | undefined, other?: Line): Child {
  if (!line) return [el("span", "number blank"), el("span", "blank")];
  const text = line.text.replace(/\r$/, "");
  const ending = line.isUnended ? "no line break" : text !== line.text && tone && "CRLF";
  return [
    el("span", `number ${tone}`, String(line.number)),
    el(
      "span",
      `text ${tone}`,
      marked(text, other?.text.replace(/\r$/, "")),
      ending && el("small", "", ending),
    ),
  ];
}

function marked(text: string, other: string | undefined): Child {
  if (text.length > MOST_CHARACTERS) {
    const rest = button("", `${count(text.length - MOST_CHARACTERS, "more character")}`, () =>
      rest.replaceWith(el("span", "", text.slice(MOST_CHARACTERS))),
    );
    return [text.slice(0, MOST_CHARACTERS), rest];
  }
  if (other === undefined || other.length > MOST_CHARACTERS) return text;
  const [start, middle, end] = splitAtDifference(text, other);
  return (start + end).trim() ? [start, middle && el("mark", "", middle), end] : text;
}
