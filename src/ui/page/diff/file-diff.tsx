import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import {
  computeNewLineNumber,
  Diff,
  getChangeKey,
  type ChangeData,
  type HunkTokens,
  type ViewType,
} from "react-diff-view";
import { count, formatNumber, printable } from "../../../base/text.js";
import type { ChangesetCompareResult, FileSide } from "../../../format/types.js";
import { Empty, Notice, useInSight } from "../parts/blocks.js";
import { Id } from "../parts/text.js";
import { kept } from "../store/kept.js";
import { inPatchOrder, piecesOf, type FileLines, type Piece, type Span } from "./lines.js";
import { hunkOf, renderToken, tokensOf } from "./tokens.js";

/** As in diff.css. */
const ROW_HEIGHT = 18;
/** Up to here a file is coloured as a whole and drawn at once. A longer one is drawn as it comes into sight. */
const MOST_ROWS_AT_ONCE = 1500;
const EXPAND_STEP = 20;
const UNSHOWN = { binary: "Binary file", large: "Too large to show", submodule: "Submodule" };

interface FileDiffProps {
  /** Tells this comparison from others. */
  name: string;
  compared: ChangesetCompareResult;
  lines: FileLines;
  layout: ViewType;
  /** What to show under lines of the new version, by their numbers. */
  notes: Map<number, ComponentChildren>;
  onPickLine: ((line: number | undefined) => void) | undefined;
}

export function FileDiff(props: FileDiffProps) {
  const { name, compared, lines, notes } = props;
  const { path, before, after } = compared;
  const [opened, setOpened] = kept<Span[]>(`opened ${name}`, []);
  const pieces = useMemo(
    () => piecesOf(lines.rows, opened, (row) => notes.has(computeNewLineNumber(row.at(-1)!))),
    [lines, JSON.stringify([opened, [...notes.keys()]])],
  );
  const tokens = useMemo(
    () => (lines.rows.length <= MOST_ROWS_AT_ONCE ? tokensOf(lines.rows, path, lines.unended) : undefined),
    [lines],
  );
  const hasCards = [before, after].some((side) => side && (side.image || side.kind in UNSHOWN));
  const open = (span: Span): void => {
    setOpened([...opened, span]);
    // The button may be about to go, and the keys must go on working here.
    document.getElementById("diff")!.focus({ preventScroll: true });
  };
  return (
    <>
      <Readings before={before} after={after} />
      {hasCards && (
        <div class="sides">
          <Side title="Before" side={before} />
          <Side title="After" side={after} />
        </div>
      )}
      {!hasCards && lines.added + lines.removed === 0 && (
        <Empty title={before && after ? "The text is unchanged" : "The file is empty"} />
      )}
      {pieces.map((piece, at) =>
        piece.isFolded ? (
          <Fold
            key={`fold ${piece.start}`}
            piece={piece}
            isFirst={at === 0}
            isLast={at === pieces.length - 1}
            open={open}
          />
        ) : (
          <Lines
            key={piece.start}
            {...props}
            piece={piece}
            tokens={tokens}
            isAtAnEnd={at < 2 || at >= pieces.length - 2}
          />
        ),
      )}
    </>
  );
}

function readingOf({ encoding, undecoded, lfs }: FileSide): string {
  return [
    lfs === "content" && "Stored in Git LFS.",
    lfs === "missing" && "Stored in Git LFS, and the content is not here, so the pointer is shown.",
    encoding && `Shown in its declared encoding, ${printable(encoding)}.`,
    undecoded && "Not UTF-8, and in no declared encoding, so other bytes are shown as \\xNN.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** How the bytes became the text that is shown, where that is not plain. */
function Readings({ before, after }: Pick<ChangesetCompareResult, "before" | "after">) {
  const [old, fresh] = [before && readingOf(before), after && readingOf(after)];
  if (!old && !fresh) return null;
  const isSame = old === null || fresh === null || old === fresh;
  return (
    <Notice tone="warn">
      {isSame ? old || fresh : `Before: ${old || "Plain UTF-8."} After: ${fresh || "Plain UTF-8."}`}
    </Notice>
  );
}

function Side({ title, side }: { title: string; side: FileSide | null }) {
  return (
    <figure>
      <figcaption class="muted">{side ? `${title}, ${count(side.size, "byte")}` : title}</figcaption>
      {side?.image ? (
        <img src={side.image} alt={`The image ${title.toLowerCase()} the change`} />
      ) : side && side.kind !== "text" && side.kind !== "link" ? (
        <div class="empty">
          <strong>{UNSHOWN[side.kind]}</strong>
          <Id of={side.oid} />
        </div>
      ) : (
        <Empty title={side ? "Text, shown below" : "No file"} />
      )}
    </figure>
  );
}

function Fold({
  piece: { start, rows },
  isFirst,
  isLast,
  open,
}: {
  piece: Piece;
  isFirst: boolean;
  isLast: boolean;
  open(span: Span): void;
}) {
  const end = start + rows.length;
  const isLong = rows.length > 2 * EXPAND_STEP;
  return (
    <div class="fold row">
      <button class="link" onClick={() => open([start, end])}>
        Show {formatNumber(rows.length)} unchanged lines
      </button>
      {isLong && !isFirst && (
        <button class="link" onClick={() => open([start, start + EXPAND_STEP])}>
          ↓ the first {EXPAND_STEP}
        </button>
      )}
      {isLong && !isLast && (
        <button class="link" onClick={() => open([end - EXPAND_STEP, end])}>
          ↑ the last {EXPAND_STEP}
        </button>
      )}
    </div>
  );
}

function Lines(props: FileDiffProps & { piece: Piece; tokens: HunkTokens | undefined; isAtAnEnd: boolean }) {
  const { compared, lines, layout, notes, onPickLine, piece, tokens, isAtAnEnd } = props;
  const [ref, isInSight] = useInSight({ once: true });
  const isDrawn = isInSight || isAtAnEnd || tokens !== undefined;
  const changes = useMemo(
    () => (layout === "split" ? piece.rows.flat() : inPatchOrder(piece.rows)),
    [piece, layout],
  );
  const ownTokens = useMemo(
    () => tokens ?? (isDrawn ? tokensOf(piece.rows, compared.path, lines.unended) : undefined),
    [piece, tokens, isDrawn],
  );
  const noted = changes.filter((change) => notes.has(computeNewLineNumber(change)));
  const pick = ({ change }: { change: ChangeData | null }): void =>
    onPickLine?.(change && change.type !== "delete" ? computeNewLineNumber(change) : undefined);
  const height = (layout === "split" ? piece.rows : changes).length * ROW_HEIGHT;
  // The table is drawn again only for what changes it, since it can have many cells.
  const table = useMemo(
    () =>
      isDrawn && (
        <Diff
          viewType={layout}
          diffType={compared.before ? (compared.after ? "modify" : "delete") : "add"}
          className={onPickLine && "commentable"}
          hunks={[hunkOf(changes)]}
          tokens={ownTokens}
          renderToken={renderToken}
          widgets={Object.fromEntries(
            noted.map((change) => [getChangeKey(change), notes.get(computeNewLineNumber(change))]),
          )}
          gutterEvents={{ onClick: pick }}
          optimizeSelection
        />
      ),
    [isDrawn, changes, ownTokens, !onPickLine, noted.length > 0 && notes],
  );
  return (
    <div ref={ref} style={{ minHeight: `${height}px` }}>
      {table}
    </div>
  );
}
