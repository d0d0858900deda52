// The pending changesets and the landing queue, beside the changeset that the address names.
import { useLayoutEffect } from "preact/hooks";
import { shortId } from "../../../base/ids.js";
import { count, printable } from "../../../base/text.js";
import * as hints from "../../../hints/index.js";
import { Empty, Loaded, Report } from "../parts/blocks.js";
import { Checkbox, openDialog } from "../parts/dialog.js";
import { Age, titleOf } from "../parts/text.js";
import { kept, useKeptScroll } from "../store/kept.js";
import { useKeys } from "../store/keys.js";
import { useLive } from "../store/live.js";
import { addressOf, go, route, type Route } from "../store/route.js";
import { Changeset } from "./changeset.js";
import { ApplyManyDialog, RejectManyDialog } from "./decide-many.js";
import { StandingBadge } from "./standing.js";

export const changesetRoute = (id: string): Route => ({ section: "changesets", id });

export function Review() {
  const list = useLive("listChangesets", {});
  const pending = list.result?.changesets ?? [];
  const ids = pending.map(({ changesetId }) => changesetId);
  const { id } = route.value;
  // The first changeset goes into the address, so that no update can swap it for another.
  useLayoutEffect(() => {
    if (!id && ids[0]) go(changesetRoute(ids[0]), { replace: true });
  }, [id, ids[0]]);
  const [marked, setMarked] = kept<string[]>("chosen", []);
  const chosen = ids.filter((one) => marked.includes(one));
  const toggle = (one: string): void =>
    setMarked(chosen.includes(one) ? chosen.filter((other) => other !== one) : [...chosen, one]);
  const step = (distance: number): void => {
    const at = ids.indexOf(route.value.id ?? "");
    const next = ids[at < 0 ? 0 : at + distance];
    if (!next) return;
    go(changesetRoute(next));
    document.getElementById(`proposal-${next}`)?.scrollIntoView({ block: "nearest" });
  };
  const many = { changesetIds: chosen, onDone: () => setMarked([]) };
  const applyChosen = (): void => openDialog(<ApplyManyDialog {...many} />);
  const rejectChosen = (): void => openDialog(<RejectManyDialog {...many} />);
  useKeys({
    n: () => step(1),
    p: () => step(-1),
    x: () => id && toggle(id),
    ...(chosen.length > 0 && { A: applyChosen, R: rejectChosen }),
  });
  const ready = pending
    .filter(({ landing, run }) => landing?.state === "ready" && !landing.reason && !run?.exitStatus)
    .map(({ changesetId }) => changesetId);
  return (
    <div class="review">
      <nav
        class="pending scroller"
        aria-label="Pending changesets"
        ref={useKeptScroll<HTMLElement>("pending")}
      >
        <Queue />
        <Loaded live={list}>
          {({ damaged }) => (
            <>
              <div class="row heading">
                <h2>{pending.length > 0 ? "Pending" : "Nothing is pending"}</h2>
                {ready.length > 1 && (
                  <span class="push">
                    <Checkbox
                      label="All ready"
                      checked={ready.every((one) => chosen.includes(one))}
                      onChange={(all) => setMarked(all ? ready : [])}
                    />
                  </span>
                )}
              </div>
              {chosen.length > 0 && (
                <div class="row heading">
                  <button class="small" onClick={applyChosen}>
                    Apply {chosen.length}…
                  </button>
                  <button class="small" onClick={rejectChosen}>
                    Reject {chosen.length}…
                  </button>
                </div>
              )}
              {pending.map((listed) => {
                const { changesetId, message, label, files, time } = listed;
                return (
                  <div class="proposal" key={changesetId}>
                    <input
                      type="checkbox"
                      aria-label={`Choose ${titleOf(message)}, ${shortId(changesetId)}`}
                      checked={chosen.includes(changesetId)}
                      onChange={() => toggle(changesetId)}
                    />
                    <a
                      id={`proposal-${changesetId}`}
                      href={addressOf(changesetRoute(changesetId))}
                      aria-current={changesetId === id}
                    >
                      <strong title={titleOf(message)}>{titleOf(message)}</strong>
                      <span class="row muted">
                        <StandingBadge {...listed} />
                        {label && <span>{printable(label)}</span>}
                        <span>{count(files, "file")}</span>
                        <Age of={time} />
                      </span>
                    </a>
                  </div>
                );
              })}
              {damaged.map((report) => (
                <Report tone="bad" {...report} />
              ))}
            </>
          )}
        </Loaded>
      </nav>
      {id ? (
        <Changeset key={id} changesetId={id} />
      ) : (
        <div class="changeset">
          <h1 class="unlisted">Changesets</h1>
          {list.result && <Empty title="Nothing to review" advice={hints.firstChangeset()} />}
        </div>
      )}
    </div>
  );
}

function Queue() {
  const queue = useLive("status", {}).result?.queue ?? [];
  if (queue.length === 0) return null;
  return (
    <section class="queue" aria-label="Landing queue">
      <h2 class="heading">Landing queue</h2>
      <ol>
        {queue.map(({ operation, changesetId, since, activity }, at) => (
          <li key={changesetId ?? since}>
            {changesetId ? (
              <a href={addressOf(changesetRoute(changesetId))}>{shortId(changesetId)}</a>
            ) : (
              operation
            )}{" "}
            <span class="muted">
              {printable((at === 0 && activity) || "Waiting")}, queued <Age of={since} />
            </span>
          </li>
        ))}
      </ol>
    </section>
  );
}
