import { useLayoutEffect, useState } from "preact/hooks";
import { printable } from "../../../base/text.js";
import type { Change } from "../../../format/types.js";
import { KindLetter, ParamField } from "../parts/blocks.js";
import { useKeptScroll } from "../store/kept.js";
import { useKeys } from "../store/keys.js";
import { route, setParams } from "../store/route.js";

/** As in review.css. */
const ROW_HEIGHT = 38;
const SPARE_ROWS = 10;

const folded = (text: string): string => text.normalize().toLowerCase();

/** The changes whose new or old path holds the filter's text. */
export function filtered(changes: Change[], filter = ""): Change[] {
  const wanted = folded(filter.trim());
  return wanted
    ? changes.filter(({ path, from }) => folded(`${path}\n${from ?? ""}`).includes(wanted))
    : changes;
}

/** Drops the start and the end that `text` shares with a neighbour, since its telling part lies between them. */
function tellingPart(text: string, neighbours: (string | undefined)[], room: number): string {
  if (text.length <= room) return text;
  const characters = [...text];
  const differsAt = neighbours
    .flatMap((other) => (other === undefined || other === text ? [] : [[...other]]))
    .map((other) => [...characters, ""].findIndex((character, at) => character !== other[at]));
  const last = Math.max(0, characters.length - room);
  const start = Math.min(
    last,
    differsAt.length > 0 ? Math.max(0, Math.max(...differsAt) - Math.floor(room / 3)) : last,
  );
  return `${start > 0 ? "…" : ""}${characters.slice(start, start + room).join("")}${start < last ? "…" : ""}`;
}

const partsOf = (change: Change | undefined): [directory?: string, name?: string] =>
  change ? (/^(?:(.*)\/)?([^/]*)$/s.exec(printable(change.path))!.slice(1) as [string, string]) : [];

interface FileListProps {
  name: string;
  changes: Change[];
  selected: Change | undefined;
  /** Why a file would not land. */
  problemOf(change: Change): string | undefined;
}

/** Only the rows in sight are in the document, so their number does not matter. */
export function FileList({ name, changes, selected, problemOf }: FileListProps) {
  const ref = useKeptScroll(`files ${name}`);
  const [top, setTop] = useState(0);
  const index = selected ? changes.indexOf(selected) : -1;
  const select = (at: number): void =>
    setParams({ file: changes[Math.max(0, Math.min(changes.length - 1, at))]?.path });
  useKeys({
    j: () => select(index + 1),
    k: () => select(index - 1),
    f: () => document.getElementById("field-filter")!.focus(),
  });
  useLayoutEffect(() => {
    const list = ref.current!;
    const lowest = (index + 1) * ROW_HEIGHT - list.clientHeight;
    list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), index * ROW_HEIGHT);
    setTop(list.scrollTop);
  }, [index, route.value.params.filter]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const isInList = event.target === ref.current;
    const moves = { ArrowDown: index + 1, ArrowUp: index - 1, ...(isInList && { Home: 0, End: Infinity }) };
    const to = moves[event.key as keyof typeof moves];
    if (to !== undefined) select(to);
    else if (event.key === "Enter") (isInList ? document.getElementById("diff") : ref.current)?.focus();
    else return;
    event.preventDefault();
  };
  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const inSight = changes.slice(first, first + Math.ceil(screen.height / ROW_HEIGHT) + 2 * SPARE_ROWS);
  return (
    <div class="files" onKeyDown={onKeyDown}>
      <ParamField name="filter" label="Filter files" pauseMs={0} />
      <div
        class="scroller"
        id="files"
        role="listbox"
        aria-label="Changed files"
        aria-activedescendant={selected && inSight.includes(selected) ? `file-${index}` : undefined}
        tabIndex={0}
        ref={ref}
        onScroll={({ currentTarget }) => setTop(currentTarget.scrollTop)}
      >
        <div style={{ height: `${changes.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
          {inSight.map((change, offset) => {
            const at = first + offset;
            const [directory = "", file = ""] = partsOf(change);
            const around = [partsOf(changes[at - 1]), partsOf(changes[at + 1])];
            const problem = problemOf(change);
            return (
              <div
                key={change.path}
                class="file"
                id={`file-${at}`}
                role="option"
                title={printable(change.from === undefined ? change.path : `${change.from} → ${change.path}`)}
                aria-selected={at === index}
                aria-posinset={at + 1}
                aria-setsize={changes.length}
                onClick={() => select(at)}
              >
                <KindLetter kind={change.kind} />
                <span class="names">
                  <span>
                    {tellingPart(
                      file,
                      around.map(([, other]) => other),
                      20,
                    )}
                  </span>
                  <span class="muted">
                    {tellingPart(
                      directory,
                      around.map(([other]) => other),
                      24,
                    )}
                  </span>
                </span>
                {problem && (
                  <b class="kind delete" title={`Would not land: ${printable(problem)}`}>
                    !
                  </b>
                )}
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}
