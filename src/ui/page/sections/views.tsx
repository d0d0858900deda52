// Who is doing what: the open views, and among them the runs with their output.
import { shortId } from "../../../base/ids.js";
import { count, printable } from "../../../base/text.js";
import type { ScopeRequest, ViewReport } from "../../../format/types.js";
import * as hints from "../../../hints/index.js";
import { Changes, Empty, Loaded, Notice, Output, Reasons, Sheet, useInSight } from "../parts/blocks.js";
import { Dialog, openDialog } from "../parts/dialog.js";
import { Age, Badge, Command, Id, Path, Prose, Scope, TaskLink, titleOf } from "../parts/text.js";
import { changesetRoute } from "../review/review.js";
import { act } from "../store/connection.js";
import { useLive, useSteady } from "../store/live.js";
import { asWarnings, type Outcome } from "../store/outcomes.js";
import { addressOf } from "../store/route.js";

export function Views() {
  return (
    <Sheet name="views" title="Open views">
      <Loaded live={useLive("listViews", {})}>
        {({ views }) =>
          views.length > 0 ? (
            views.map((view) => <ViewCard key={keyOf(view)} view={view} />)
          ) : (
            <Empty title="No view is open" advice={hints.firstView()} />
          )
        }
      </Loaded>
    </Sheet>
  );
}

export function Runs() {
  return (
    <Sheet name="runs" title="Runs">
      <Loaded live={useLive("listViews", {})}>
        {({ views }) => {
          const runs = views.filter(({ run }) => run).toReversed();
          if (runs.length === 0) return <Empty title="No run is going or kept" advice={hints.firstRun()} />;
          return runs.map((view) => <ViewCard key={keyOf(view)} view={view} withOutput />);
        }}
      </Loaded>
    </Sheet>
  );
}

/** A grant replaces a view by its successor in the same workspace, which keeps the card. */
const keyOf = ({ workspace, viewId }: ViewReport): string => workspace ?? viewId;

function RunBadge({ state, exitStatus }: NonNullable<ViewReport["run"]>) {
  if (state === "ended")
    return <Badge tone={exitStatus ? "bad" : "plain"}>ended with exit status {exitStatus}</Badge>;
  return <Badge tone={state === "going" ? "good" : "bad"}>{state}</Badge>;
}

function ViewCard({ view, withOutput }: { view: ViewReport; withOutput?: boolean }) {
  const {
    viewId,
    state,
    label,
    message,
    task,
    run,
    branch,
    mode,
    isolation,
    createdAt,
    expiresAt,
    workspace,
    changesetId,
  } = view;
  // Reading a workspace is work for the server, so only the cards in sight ask for it.
  const [ref, isInSight] = useInSight<HTMLElement>();
  const goal = useLive("showTask", isInSight && !!task && { taskId: task.taskId }).result?.goal;
  const edits = useSteady(
    useLive("inspectWorkspace", isInSight && !!workspace && state !== "expired" && { workspace }),
  );
  const log = useSteady(useLive("runLog", isInSight && withOutput && run && { run: run.runId }));
  const name = label ? printable(label) : shortId(viewId);
  return (
    <section class="card" aria-label={`${name}, view ${shortId(viewId)}`} ref={ref}>
      <div class="row">
        <h2>{name}</h2>
        {label && <Id of={viewId} />}
        {run && <RunBadge {...run} />}
        {(!run || state !== "open") && <Badge tone={state === "open" ? "good" : "warn"}>{state}</Badge>}
        {message && <span>{titleOf(message)}</span>}
        {changesetId && <a href={addressOf(changesetRoute(changesetId))}>Review {shortId(changesetId)}</a>}
        <span class="muted push">
          <Age of={createdAt} />
        </span>
      </div>
      <div class="facts muted">
        {task && (
          <span>
            task <TaskLink taskId={task.taskId} goal={goal} />
            {task.step && `, step ${printable(task.step)}`}
          </span>
        )}
        {branch && <span>for {printable(branch)}</span>}
        <Scope {...view} />
        <span>{`${mode} mode, ${isolation} isolation`}</span>
        {state === "open" && expiresAt && (
          <span>
            expires <Age of={expiresAt} />
          </span>
        )}
        {workspace && <Path of={workspace} />}
      </div>
      {view.published?.map(({ port, hostPort }) => (
        <p key={port}>
          Port {port} is published at{" "}
          <a href={`http://127.0.0.1:${hostPort}/`} target="_blank" rel="noreferrer">
            127.0.0.1:{hostPort}
          </a>
        </p>
      ))}
      {view.requests?.map((request) => (
        <Notice key={request.time} tone="warn">
          <div class="row">
            <Request {...request} />
            <button
              class="push"
              onClick={() => openDialog(<GrantDialog viewId={viewId} name={name} request={request} />)}
            >
              Grant…
            </button>
          </div>
        </Notice>
      ))}
      {workspace && state !== "expired" && (
        <Loaded live={edits}>
          {({ changes, violations }) => (
            <>
              <h3>
                {changes.length > 0 ? `${count(changes.length, "change")} so far` : "No changes so far"}
              </h3>
              <Changes name={`${workspace} changes`} of={changes} />
              {violations.length > 0 && <h3>Against the contract</h3>}
              <Reasons name={`${workspace} violations`} of={violations} />
            </>
          )}
        </Loaded>
      )}
      {withOutput && (
        <Loaded live={log}>{({ output }) => <Output label={`Output of ${name}`} text={output} />}</Loaded>
      )}
      {run && run.state !== "going" && (
        <p class="muted">
          The run goes to the trash <Age of={run.expiresAt} />. To go on with it, run{" "}
          <Command text={hints.resumeCommand(run.runId, state === "applied" ? { refresh: true } : {})} />
        </p>
      )}
    </section>
  );
}

function Request({ read, write, reason }: ScopeRequest) {
  return (
    <div>
      {Object.entries({ read, write }).map(
        ([verb, paths]) =>
          paths.length > 0 && (
            <div class="row">
              <strong>It asks to {verb}</strong>
              {paths.map((path) => (
                <Path of={path} />
              ))}
            </div>
          ),
      )}
      {reason && <Prose text={reason} />}
    </div>
  );
}

function GrantDialog({ viewId, name, request }: { viewId: string; name: string; request: ScopeRequest }) {
  const run = async () => {
    const { result, error } = await act("grantView", { viewId, read: request.read, write: request.write });
    if (error) return { error };
    const granted: Outcome = {
      tone: "good",
      message: `Granted. ${name} now works in view ${shortId(result.viewId)}.`,
    };
    return { result: [granted, ...asWarnings(result.warnings)] };
  };
  return (
    <Dialog title={`Widen the view of ${name}`} action={{ label: "Grant", isReady: true, run }}>
      <Request {...request} />
      <p class="muted">A signed successor takes the view's place. The workspace and its work stay.</p>
    </Dialog>
  );
}
