import { useState } from "preact/hooks";
import { shortId } from "../../../base/ids.js";
import { count, printable } from "../../../base/text.js";
import type { LogEntry } from "../../../format/types.js";
import { OPERATION_TYPES } from "../../../ledger/operation-types.js";
import type { Verdict } from "../../protocol.js";
import { Empty, Loaded, Notice, ParamField, Report, Sheet } from "../parts/blocks.js";
import { Age, Badge, Clock, HistoryLink, Id, Prose, Some, TaskLink, titleOf } from "../parts/text.js";
import { changesetRoute } from "../review/review.js";
import { act } from "../store/connection.js";
import { useLive, useSteady } from "../store/live.js";
import { addressOf, route, setParams, withParams } from "../store/route.js";

const PAGE = 50;

const TYPES = Object.entries(OPERATION_TYPES)
  .map(([type, { title }]): [string, string] => [type, title])
  .sort(([, left], [, right]) => left.localeCompare(right));

export function VerifyDeeply() {
  const [isRunning, setRunning] = useState(false);
  const verify = async (): Promise<void> => {
    if (isRunning) return;
    setRunning(true);
    await act("verifyDeeply", {});
    setRunning(false);
  };
  return (
    <button aria-disabled={isRunning} onClick={verify}>
      {isRunning ? "Verifying…" : "Verify deeply"}
    </button>
  );
}

function Pass({ verdict: { verified, time }, what }: { verdict: Verdict; what: string }) {
  return (
    <p>
      <strong>Verified {count(verified!.entries, "entry", "entries")}:</strong> {what}, at <Clock of={time} />
      .
    </p>
  );
}

/** A failure is in the banner above every section, and while there is one nothing is called verified. */
function Verification() {
  const warnings = useLive("verifyLedger", {}).result?.warnings ?? [];
  const chainId = useLive("status", {}).result?.chainId;
  const verdicts = useLive("verdicts", {}).result ?? {};
  const { links, deep } = verdicts;
  if (Object.values(verdicts).some(({ failure }) => failure))
    return <Notice tone="bad">A check has failed, so the entries below are not to be trusted.</Notice>;
  if (!links || links.verified?.chainId !== chainId) return <Notice tone="plain">Verifying…</Notice>;
  return (
    <>
      <Notice tone="good">
        <Pass verdict={links} what="every link and signature" />
        {deep && deep.verified?.chainId === chainId && (
          <Pass verdict={deep} what="also every landing and file" />
        )}
      </Notice>
      {warnings.map((warning) => (
        <Report tone="warn" {...warning} />
      ))}
    </>
  );
}

function Choice({
  name,
  label,
  options,
}: {
  name: string;
  label: string;
  options: [value: string, label: string][];
}) {
  return (
    <select
      id={`field-${name}`}
      aria-label={label}
      value={route.value.params[name] ?? ""}
      onChange={({ currentTarget }) => setParams({ [name]: currentTarget.value, limit: undefined })}
    >
      <option value="">{label}: any</option>
      {options.map(([value, text]) => (
        <option value={value}>{text}</option>
      ))}
    </select>
  );
}

export function Ledger() {
  const { text, task, type, chain, ...params } = route.value.params;
  const path = params.path?.trim() || undefined;
  const limit = Number(params.limit) || PAGE;
  const log = useSteady(useLive("log", { path, follow: !!path, text, task, type, chain, limit }));
  const tasks = useLive("listTasks", {}).result?.tasks ?? [];
  return (
    <Sheet
      name={JSON.stringify(["ledger", path, text, task, type, chain])}
      title="Ledger"
      tools={<VerifyDeeply />}
    >
      {chain ? (
        <Notice tone="warn">
          This is the earlier chain <Id of={chain} />.{" "}
          <a href={addressOf(withParams({ chain: undefined }))}>Back to the present chain</a>
        </Notice>
      ) : (
        <Verification />
      )}
      <div class="filters" role="search">
        <ParamField name="text" label="Words" />
        <ParamField name="path" label="File or directory" />
        <Choice name="type" label="Type" options={TYPES} />
        <Choice name="task" label="Task" options={tasks.map(({ taskId, goal }) => [taskId, titleOf(goal)])} />
      </div>
      <div aria-busy={log.isBusy}>
        <Loaded live={log}>
          {({ entries, nextBefore, earlierChain }) => (
            <>
              {entries.length === 0 && <Empty title="No entry matches" />}
              <ol class="timeline">
                {entries.map((entry) => (
                  <Entry key={entry.entryHash} {...entry} />
                ))}
              </ol>
              {nextBefore !== null && (
                <button id="more" onClick={() => setParams({ limit: String(2 * limit) })}>
                  Older entries
                </button>
              )}
              {earlierChain && (
                <a href={addressOf(withParams({ chain: earlierChain, limit: undefined }))}>
                  Older entries, in chain {shortId(earlierChain)}
                </a>
              )}
            </>
          )}
        </Loaded>
      </div>
    </Sheet>
  );
}

function Entry(entry: LogEntry) {
  const {
    sequence,
    entryHash,
    type,
    time,
    summary,
    commit,
    author,
    signer,
    label,
    taskId,
    goal,
    changesetId,
  } = entry;
  const { branch, reason, checks, skippedChecks, settings, changes } = entry;
  const isInPresentChain = !route.value.params.chain;
  return (
    <li class={commit ? "landed" : type}>
      <div class="row">
        {changesetId && isInPresentChain ? (
          <a href={addressOf(changesetRoute(changesetId))}>{printable(summary)}</a>
        ) : (
          printable(summary)
        )}
        <span class="muted push">
          <Age of={time} />
        </span>
      </div>
      <div class="facts muted">
        <span class="row">
          #{sequence} <Badge tone={commit ? "good" : "plain"}>{type}</Badge> {commit && <Id of={commit} />}
        </span>
        {label && !type.startsWith("view-") && (
          <span>
            agent <strong>{printable(label)}</strong>
          </span>
        )}
        {author && <span>{`${type === "apply" ? "applied by" : "by"} ${printable(author)}`}</span>}
        {taskId && (
          <span>
            task {isInPresentChain ? <TaskLink taskId={taskId} goal={goal} /> : titleOf(goal ?? taskId)}
          </span>
        )}
        {branch && <span>on {printable(branch)}</span>}
        {entry.upstreamCommit && (
          <span>
            upstream as <Id of={entry.upstreamCommit} />
          </span>
        )}
        {entry.merged?.map((work) => (
          <a href={addressOf(changesetRoute(work.changesetId))}>
            holds changeset {shortId(work.changesetId)}
          </a>
        ))}
        {checks && <span>passed {checks.map(printable).join(", ")}</span>}
        {skippedChecks && <Badge tone="warn">checks skipped: {printable(skippedChecks)}</Badge>}
        <span>
          key <Id of={signer} />
        </span>
      </div>
      {reason?.includes("\n") && <Prose text={reason} />}
      {settings?.map(({ name, before, after }) => (
        <div class="setting" key={name}>
          {printable(name)}: <del>{printable(before ?? "none")}</del> →{" "}
          <ins>{printable(after ?? "none")}</ins>
        </div>
      ))}
      <div class="row">
        <Some name={entryHash} of={changes} most={3}>
          {({ path }) => <HistoryLink key={path} path={path} />}
        </Some>
      </div>
    </li>
  );
}
