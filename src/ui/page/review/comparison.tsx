// The files of one comparison, and the differences in the file that the address names.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ViewType } from "react-diff-view";
import { printable } from "../../../base/text.js";
import type { Change, ChangesetFilesOptions, PathReason, ReviewComment } from "../../../format/types.js";
import { FileDiff } from "../diff/file-diff.js";
import { linesOf } from "../diff/lines.js";
import { Empty, Loaded } from "../parts/blocks.js";
import { openDialog } from "../parts/dialog.js";
import { Badge, HistoryLink, Path } from "../parts/text.js";
import { kept, useKeptScroll } from "../store/kept.js";
import { useKeys } from "../store/keys.js";
import { useLive } from "../store/live.js";
import { route } from "../store/route.js";
import { Comment, CommentDialog } from "./comments.js";
import { FileList, filtered } from "./file-list.js";

const MODES = { "100644": "file", "100755": "executable", "120000": "link", "160000": "submodule" };
const WIDE = "(width >= 1100px)";

interface ComparisonProps {
  sides: ChangesetFilesOptions;
  /** The paths that would not land. */
  problems?: readonly PathReason[];
  /** Given where the lines are the changeset's own, which comments refer to. */
  comments?: readonly ReviewComment[] | undefined;
  canComment?: boolean;
  whenEmpty: string;
}

export function Comparison(props: ComparisonProps) {
  const { sides, problems = [], whenEmpty } = props;
  const { file, filter } = route.value.params;
  const files = useLive("compareChangeset", sides);
  const reasons = useMemo(() => new Map(problems.map(({ path, reason }) => [path, reason])), [problems]);
  const problemOf = ({ path, from = path }: Change): string | undefined =>
    reasons.get(path) ?? reasons.get(from);
  const listed = useMemo(() => filtered(files.result?.changes ?? [], filter), [files.result, filter]);
  const selected = listed.find(({ path }) => path === file) ?? listed[0];
  const name = JSON.stringify(sides);
  return (
    <Loaded live={files}>
      {({ changes }) =>
        changes.length === 0 ? (
          <Empty title={whenEmpty} />
        ) : (
          <div class="comparison">
            <FileList name={name} changes={listed} selected={selected} problemOf={problemOf} />
            {selected ? (
              <File {...props} name={name + selected.path} change={selected} problem={problemOf(selected)} />
            ) : (
              <Empty title="No file matches the filter" />
            )}
          </div>
        )
      }
    </Loaded>
  );
}

/** The number of the first added line in sight, or else of the first line. */
function lineInSight(diff: HTMLElement): number | undefined {
  const { top, bottom } = diff.getBoundingClientRect();
  const gutters = [...diff.querySelectorAll(".diff-gutter:nth-last-child(2)")].filter((gutter) => {
    const box = gutter.getBoundingClientRect();
    return box.top >= top && box.top < bottom && gutter.textContent;
  });
  return (
    Number((gutters.find((gutter) => gutter.matches(".diff-gutter-insert")) ?? gutters[0])?.textContent) ||
    undefined
  );
}

function File({
  sides,
  name,
  change,
  problem,
  comments,
  canComment,
}: ComparisonProps & { name: string; change: Change; problem: string | undefined }) {
  const { path, from, oldMode, mode } = change;
  const compared = useLive("compareFile", { ...sides, path, from, whole: true });
  const lines = useMemo(() => compared.result && linesOf(compared.result.hunks), [compared.result]);
  const [layout, setLayout] = kept<ViewType>(
    "layout",
    matchMedia(WIDE).matches ? "split" : "unified",
    localStorage,
  );
  const ref = useKeptScroll(`diff ${name}`);
  const { notes, unplaced } = useMemo(() => {
    const lineCount = lines ? lines.rows.filter((row) => row.at(-1)!.type !== "delete").length : 0;
    const own = (comments ?? []).filter((one) => one.path === path);
    const byLine = Map.groupBy(own, ({ line = 0 }) => (line <= lineCount ? line : 0));
    const drawn = new Map<number, ComponentChildren>();
    for (const [line, some] of byLine)
      drawn.set(
        line,
        some.map((one) => <Comment comment={one} />),
      );
    const above = drawn.get(0);
    drawn.delete(0);
    return { notes: drawn, unplaced: above };
  }, [JSON.stringify(comments), path, lines]);
  const comment = (line: number | undefined): void =>
    openDialog(<CommentDialog changesetId={sides.changesetId} path={path} line={line} />);
  const commentInSight = (): void => comment(mode ? lineInSight(ref.current!) : undefined);
  const switchLayout = (): void => setLayout(layout === "split" ? "unified" : "split");
  const scroll = (pages: number): void => ref.current!.scrollBy({ top: pages * ref.current!.clientHeight });
  useKeys({
    d: () => scroll(0.5),
    u: () => scroll(-0.5),
    v: switchLayout,
    c: canComment ? commentInSight : undefined,
  });
  const modes = [...new Set([oldMode, mode])].flatMap((each) => (each ? MODES[each] : [])).join(" → ");
  return (
    <div class="file-pane">
      <div class="file-heading row">
        {from !== undefined && (
          <>
            <Path of={from} /> →
          </>
        )}
        <HistoryLink path={path} />
        {modes !== "file" && <Badge tone="warn">{modes}</Badge>}
        {problem && <Badge tone="bad">would not land: {printable(problem)}</Badge>}
        <span class="row push">
          {lines && lines.rows.length > 0 && (
            <>
              <b class="kind add">+{lines.added}</b>
              <b class="kind delete">−{lines.removed}</b>
            </>
          )}
          {canComment && (
            <button class="small" onClick={commentInSight}>
              Comment
            </button>
          )}
          <button class="small" id="layout" onClick={switchLayout}>
            {layout === "split" ? "Unified" : "Side by side"}
          </button>
        </span>
      </div>
      <div class="scroller" id="diff" role="region" aria-label="Differences" tabIndex={0} ref={ref}>
        {unplaced}
        <Loaded live={compared}>
          {(result) => (
            <FileDiff
              key={name}
              name={name}
              compared={result}
              lines={lines!}
              layout={layout}
              notes={notes}
              onPickLine={canComment ? comment : undefined}
            />
          )}
        </Loaded>
      </div>
    </div>
  );
}
