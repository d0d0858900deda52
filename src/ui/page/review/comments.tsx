// Review comments, which become the feedback of the agent's next round.
import { useState } from "preact/hooks";
import { shortId } from "../../../base/ids.js";
import { printable } from "../../../base/text.js";
import type { ChangesetInspectResult, ReviewComment } from "../../../format/types.js";
import * as hints from "../../../hints/index.js";
import { Empty, Notice } from "../parts/blocks.js";
import { Dialog, openDialog, TextField } from "../parts/dialog.js";
import { Age, Command, Hint, Path, Prose } from "../parts/text.js";
import { act } from "../store/connection.js";
import { kept } from "../store/kept.js";
import { useLive } from "../store/live.js";
import { addressOf, withParams } from "../store/route.js";

export function Comment({ comment, withPlace }: { comment: ReviewComment; withPlace?: boolean }) {
  const { author, time, text, path, line } = comment;
  return (
    <div class="comment">
      <div class="row muted">
        <strong>{printable(author)}</strong>
        <Age of={time} />
        {withPlace && path !== undefined && (
          <a href={addressOf(withParams({ tab: undefined, file: path, filter: undefined }))}>
            <Path of={line ? `${path}:${line}` : path} />
          </a>
        )}
      </div>
      <Prose text={text} />
    </div>
  );
}

export function CommentDialog({
  changesetId,
  path,
  line,
}: {
  changesetId: string;
  path?: string;
  line?: number | undefined;
}) {
  const [text, setText] = kept(`comment ${changesetId} ${path}`, "");
  const [typedLine, setLine] = useState(String(line ?? ""));
  const run = async () => {
    const { error } = await act("commentOnChangeset", {
      changesetId,
      message: text,
      path,
      line: Number(typedLine) || undefined,
    });
    if (!error) setText("");
    return error ? { error } : { result: [] };
  };
  return (
    <Dialog
      title={`Comment on ${path === undefined ? `changeset ${shortId(changesetId)}` : printable(path)}`}
      action={{ label: "Comment", isReady: text.trim() !== "", run }}
    >
      <TextField label="Comment, for the agent's next round" value={text} onChange={setText} isFirst />
      {path !== undefined && (
        <label class="field">
          Line of the new version, or none for the whole file
          <input
            type="number"
            min={1}
            value={typedLine}
            onInput={({ currentTarget }) => setLine(currentTarget.value)}
          />
        </label>
      )}
    </Dialog>
  );
}

/** How to send the agent back to work. */
function Resume({ report: { changesetId, viewId, landing } }: { report: ChangesetInspectResult }) {
  const { result } = useLive("listViews", {});
  if (!result) return null;
  const run = result.views.find((view) => view.viewId === viewId)?.run;
  const flags =
    landing?.state === "conflict" || landing?.code === "E_VIEW_APPLIED" ? { refresh: true, merge: true } : {};
  return (
    <Notice tone="plain">
      {run ? (
        <>
          The agent gets this feedback when you run <Command text={hints.resumeCommand(run.runId, flags)} />
        </>
      ) : (
        <Hint text={hints.sendFeedbackWithoutRun(changesetId)} />
      )}
    </Notice>
  );
}

export function Feedback({ report }: { report: ChangesetInspectResult }) {
  const { changesetId, comments = [], state, pruned } = report;
  const isOpen = state !== "applied" && !pruned;
  return (
    <>
      {isOpen && <Resume report={report} />}
      {comments.map((comment) => (
        <Comment comment={comment} withPlace />
      ))}
      {comments.length === 0 && (
        <Empty
          title="No comments"
          advice={isOpen ? "To comment on a line, click its number or press c." : undefined}
        />
      )}
      {isOpen && (
        <button onClick={() => openDialog(<CommentDialog changesetId={changesetId} />)}>
          Comment on the whole changeset
        </button>
      )}
    </>
  );
}
