// The changeset that the address names.
import { formatDuration } from "../../../base/duration.js";
import { shortId } from "../../../base/ids.js";
import { printable } from "../../../base/text.js";
import type { ApplyPreviewResult, ChangesetInspectResult, ViewInspectResult } from "../../../format/types.js";
import { Empty, Loaded, Reasons, Report } from "../parts/blocks.js";
import { openDialog } from "../parts/dialog.js";
import { Badge, Id, Prose, Scope, TaskLink, titleOf } from "../parts/text.js";
import { useKeptScroll } from "../store/kept.js";
import { useKeys } from "../store/keys.js";
import { useLive, type Live } from "../store/live.js";
import { addressOf, route, setParams, withParams } from "../store/route.js";
import { Checks } from "./checks.js";
import { Feedback } from "./comments.js";
import { Comparison } from "./comparison.js";
import { ApplyDialog, Plan, RejectDialog } from "./decide.js";
import { applyLabel, canLand, Prospect, Settled, StandingBadge } from "./standing.js";

interface Shown {
  report: ChangesetInspectResult;
  view: ViewInspectResult | undefined;
  preview: Live<ApplyPreviewResult>;
}

export function Changeset({ changesetId }: { changesetId: string }) {
  const inspected = useLive("inspectChangeset", { changesetId });
  const report = inspected.result;
  const view = useLive("inspectView", !!report?.viewId && { viewId: report.viewId }).result;
  const preview = useLive("previewApply", report?.state === "pending" && { changesetId });
  // An address may hold only the start of an id.
  const apply = (): void => openDialog(<ApplyDialog changesetId={report?.changesetId ?? changesetId} />);
  const reject = (): void => openDialog(<RejectDialog changesetId={report?.changesetId ?? changesetId} />);
  useKeys((report?.state ?? "pending") === "pending" && !inspected.error ? { a: apply, r: reject } : {});
  return (
    <article class="changeset">
      <Loaded live={inspected}>
        {(shown) => (
          <>
            <header>
              <div class="title">
                <h1 title={titleOf(shown.message)}>{titleOf(shown.message)}</h1>
                <StandingBadge {...shown} />
                {shown.state === "pending" && (
                  <span class="row push">
                    <button id="reject" onClick={reject}>
                      Reject <kbd aria-hidden="true">r</kbd>
                    </button>
                    <button
                      id="apply"
                      class="primary"
                      disabled={!canLand(preview.result)}
                      aria-describedby="standing"
                      onClick={apply}
                    >
                      {applyLabel(preview.result)} <kbd aria-hidden="true">a</kbd>
                    </button>
                  </span>
                )}
              </div>
              <Facts report={shown} view={view} preview={preview} />
              <div id="standing" role="group" aria-label="How it stands" tabIndex={0}>
                {shown.state === "pending" ? (
                  <Prospect report={shown} preview={preview.result} />
                ) : (
                  <Settled report={shown} />
                )}
                {(preview.result?.dropped.length ?? 0) > 1 && (
                  <a href={addressOf(withParams({ tab: "details" }))}>
                    Every path that would not land, with its reason
                  </a>
                )}
                {shown.state === "pending" && preview.error && <Report tone="bad" {...preview.error} />}
              </div>
            </header>
            <Tabs report={shown} view={view} preview={preview} />
          </>
        )}
      </Loaded>
    </article>
  );
}

function Facts({ report: { changesetId, run, state }, view }: Shown) {
  const taskId = view?.contract.task?.taskId;
  const task = useLive("showTask", !!taskId && { taskId }).result;
  const branch = (state === "applied" && view?.closedBy?.branch?.name) || view?.branch;
  return (
    <div class="facts muted">
      <Id of={changesetId} />
      {view && (
        <span>
          by{" "}
          {view.label ? (
            <strong>{printable(view.label)}</strong>
          ) : (
            <>
              view <Id of={view.viewId} />
            </>
          )}
        </span>
      )}
      {branch && (
        <span>
          for <strong>{printable(branch)}</strong>
        </span>
      )}
      {taskId && (
        <span>
          task <TaskLink taskId={taskId} goal={task?.goal} />
        </span>
      )}
      {run && (
        <Badge
          tone={run.exitStatus ? "bad" : "plain"}
        >{`exit ${run.exitStatus} after ${formatDuration(run.durationMs)}`}</Badge>
      )}
    </div>
  );
}

function Tabs(shown: Shown) {
  const { report, preview } = shown;
  const { changesetId, state, comments = [], pruned, violations, skipped, message } = report;
  const { checks = [], merge, dropped = [] } = preview.result ?? {};
  const failed = checks.filter((check) => check.state === "failed").length;
  const hasDetails = violations.length + skipped.length > 0 || message?.trim().includes("\n");
  const tabs = {
    changes: "Changes",
    ...(canLand(preview.result) && { landing: merge ? "Merged result" : "What would land" }),
    ...(!pruned && { attempts: "Compare" }),
    ...(state === "pending" && {
      checks:
        failed > 0 ? `Checks (${failed} failed)` : `Checks${checks.length > 0 ? ` (${checks.length})` : ""}`,
    }),
    feedback: comments.length > 0 ? `Feedback (${comments.length})` : "Feedback",
    details: hasDetails ? "Details •" : "Details",
  };
  const wanted = route.value.params.tab ?? "";
  const tab = (Object.hasOwn(tabs, wanted) ? wanted : "changes") as keyof typeof tabs;
  return (
    <>
      <nav class="tabs" aria-label="Parts of the changeset">
        {Object.entries(tabs).map(([name, label]) => (
          <a
            key={name}
            id={`tab-${name}`}
            href={addressOf(withParams({ tab: name }))}
            aria-current={name === tab}
          >
            {label}
          </a>
        ))}
      </nav>
      {tab === "changes" && pruned ? (
        <Empty title="The content was pruned" advice="The ledger keeps the rejection and its reason." />
      ) : tab === "changes" ? (
        <Comparison
          sides={{ changesetId }}
          problems={state === "pending" ? dropped : state === "applied" ? violations : []}
          comments={comments}
          canComment={state !== "applied"}
          whenEmpty={state === "applied" ? "This clone lacks the commit that landed" : "It changes no file"}
        />
      ) : tab === "landing" ? (
        <Comparison sides={{ changesetId, landing: true }} whenEmpty="Nothing would land" />
      ) : tab === "attempts" ? (
        <Attempts {...shown} />
      ) : (
        <TextTab key={tab} tab={tab} {...shown} />
      )}
    </>
  );
}

function TextTab({ tab, ...shown }: Shown & { tab: string }) {
  const { report, preview } = shown;
  return (
    <div
      class="scroller padded"
      role="region"
      aria-label={tab}
      tabIndex={0}
      ref={useKeptScroll(`${tab} ${report.changesetId}`)}
    >
      {tab === "checks" && (
        <Loaded live={preview}>
          {(result) => <Checks changesetId={report.changesetId} preview={result} />}
        </Loaded>
      )}
      {tab === "feedback" && <Feedback report={report} />}
      {tab === "details" && <Details {...shown} />}
    </div>
  );
}

function Details({ report: { changesetId, message, metadata, violations, skipped }, view, preview }: Shown) {
  return (
    <>
      <h2>Message</h2>
      <Prose text={message || "No message"} />
      {preview.result && <Plan changesetId={changesetId} preview={preview.result} />}
      {violations.length > 0 && <h2>Broke the contract when it was collected</h2>}
      <Reasons name={`${changesetId} violations`} of={violations} />
      {skipped.length > 0 && <h2>Skipped when it was collected</h2>}
      <Reasons name={`${changesetId} skipped`} of={skipped} />
      {view && (
        <>
          <h2>View</h2>
          <div class="facts muted">
            <Id of={view.viewId} />
            <span>{`${view.state}, ${view.mode} mode, ${view.isolation} isolation`}</span>
            <Scope {...view} />
          </div>
        </>
      )}
      {Object.keys(metadata).length > 0 && <h2>Metadata</h2>}
      {Object.entries(metadata).map((pair) => (
        <Prose text={pair.join(" = ")} />
      ))}
    </>
  );
}

/** This changeset on the left, and another attempt on the right: a pending one, or an earlier one of its task. */
function Attempts({ report: { changesetId, viewId }, view }: Shown) {
  const taskId = view?.contract.task?.taskId;
  const pending = useLive("listChangesets", {}).result?.changesets ?? [];
  const ofTask =
    useLive("showTask", !!taskId && { taskId }).result?.steps.flatMap((step) => step.changesets) ?? [];
  const attempts = new Map<string, string | null>();
  for (const one of [...pending.filter((listed) => listed.viewId === viewId), ...ofTask, ...pending])
    attempts.set(one.changesetId, one.message);
  attempts.delete(changesetId);
  const other = route.value.params.other ?? [...attempts.keys()][0];
  if (other === undefined) return <Empty title="There is no other attempt to compare it with" />;
  if (!attempts.has(other)) attempts.set(other, null);
  return (
    <>
      <label class="row chooser">
        From this changeset (−) to (+)
        <select
          id="other"
          value={other}
          onChange={({ currentTarget }) => setParams({ other: currentTarget.value })}
        >
          {[...attempts].map(([id, message]) => (
            <option value={id}>{`${shortId(id)} ${titleOf(message)}`}</option>
          ))}
        </select>
      </label>
      <Comparison sides={{ changesetId, other }} whenEmpty="The two attempts give the same files" />
    </>
  );
}
