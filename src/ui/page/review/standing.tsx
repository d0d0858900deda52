// How a changeset stands, in the same words wherever it is shown.
import { count, printable } from "../../../base/text.js";
import type { ApplyPreviewResult, ChangesetInspectResult } from "../../../format/types.js";
import { Notice } from "../parts/blocks.js";
import { Badge, Hint, Id, Prose } from "../parts/text.js";

const TONES = { ready: "good", conflict: "warn", superseded: "plain", blocked: "bad" } as const;

export function StandingBadge({ state, landing }: Pick<ChangesetInspectResult, "state" | "landing">) {
  if (state !== "pending" || !landing)
    return (
      <Badge tone={state === "applied" ? "good" : "plain"}>{state === "applied" ? "landed" : state}</Badge>
    );
  if (landing.code === "E_REVIEW_REQUIRED") return <Badge tone="warn">needs approval</Badge>;
  return <Badge tone={TONES[landing.state]}>{landing.state}</Badge>;
}

export const canLand = (preview: ApplyPreviewResult | undefined): boolean => !!preview?.changes.length;

export const applyLabel = (preview: ApplyPreviewResult | undefined): string =>
  `${preview?.approve ? "Approve" : "Apply"}${preview?.merge ? " with merge" : ""}`;

const failedCheck = (preview: ApplyPreviewResult | undefined) =>
  preview?.checks.find((check) => check.state === "failed");

function wouldLand(preview: ApplyPreviewResult): string {
  const { changes, dropped, branch, merge } = preview;
  if (changes.length === 0) return "Nothing would land.";
  const landing = `${count(changes.length, "change")} would land on ${printable(branch)}${merge ? ", merged with what has landed" : ""}`;
  const outcome = dropped.length > 0 ? `${landing}, and ${dropped.length} would not.` : `${landing}.`;
  const failed = failedCheck(preview);
  return failed
    ? `Nothing lands while the check "${printable(failed.name)}" fails. If it passed, ${outcome}`
    : outcome;
}

/** The decision that has been made. `isNews` says that it was made elsewhere, while the reader was deciding. */
export function Settled({ report, isNews = false }: { report: ChangesetInspectResult; isNews?: boolean }) {
  const { state, commit, rejection, pruned } = report;
  if (state === "applied")
    return (
      <Notice tone={isNews ? "warn" : "good"}>
        <strong>{isNews ? "Already landed" : "Landed"}</strong>
        {commit && (
          <>
            {" "}
            as commit <Id of={commit} />
          </>
        )}
        {isNews ? ", by someone else's decision." : "."}
      </Notice>
    );
  return (
    <Notice tone={isNews ? "warn" : "plain"}>
      <strong>{isNews ? "Already rejected by someone else" : "Rejected"}</strong>
      {rejection ? ":" : ", with no reason given."}
      {rejection && <Prose text={rejection} />}
      {pruned && <p>Its content was pruned.</p>}
    </Notice>
  );
}

/** What would land of a pending changeset, what is in the way, and the next step. */
export function Prospect({
  report: { landing },
  preview,
}: {
  report: ChangesetInspectResult;
  preview: ApplyPreviewResult | undefined;
}) {
  if (!landing) return null;
  // Where a button of the page is the way on, the command for it is left out.
  const isButtonEnough =
    canLand(preview) &&
    !failedCheck(preview) &&
    (landing.state === "ready" || preview!.merge || preview!.approve) &&
    landing.state !== "superseded";
  const refusal = preview?.refusal?.code === landing.code ? undefined : preview?.refusal;
  const isStopped = failedCheck(preview) || (landing.state === "blocked" && !canLand(preview));
  const tone = isStopped ? "bad" : landing.reason === null && !preview?.dropped.length ? "good" : "warn";
  return (
    <Notice tone={tone}>
      {landing.reason && `${printable(landing.reason)} `}
      {refusal && `${printable(refusal.message)} `}
      <strong>{preview && wouldLand(preview)}</strong>{" "}
      {preview && !isButtonEnough && (
        <Hint text={refusal && landing.code === "E_REVIEW_REQUIRED" ? refusal.hint : landing.hint} />
      )}
    </Notice>
  );
}
