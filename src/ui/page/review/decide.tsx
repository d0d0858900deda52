// The dialogs that sign. Each follows its changesets, so it never offers what can no longer be done.
import { useState } from "preact/hooks";
import { shortId } from "../../../base/ids.js";
import { count, printable } from "../../../base/text.js";
import type { ApplyPreviewResult, ApplyResult } from "../../../format/types.js";
import { Changes, Loaded, Reasons, Report } from "../parts/blocks.js";
import { Dialog, TextField } from "../parts/dialog.js";
import { titleOf } from "../parts/text.js";
import { act } from "../store/connection.js";
import { kept } from "../store/kept.js";
import { useLive } from "../store/live.js";
import { asWarnings, type Outcome } from "../store/outcomes.js";
import { CheckBadge } from "./checks.js";
import { applyLabel, canLand, Prospect, Settled } from "./standing.js";

type Landed = Pick<ApplyResult, "changesetId" | "commit" | "branch" | "hint"> &
  Partial<Pick<ApplyResult, "changes" | "dropped" | "replayed">>;

export function landingOutcome({
  changesetId,
  commit,
  branch,
  hint,
  changes = [],
  dropped = [],
  replayed,
}: Landed): Outcome {
  const id = shortId(changesetId);
  if (replayed)
    return { tone: "warn", message: `Already landed: someone else applied changeset ${id} first.` };
  const paths = dropped.map(({ path }) => path);
  const done = commit
    ? `Landed ${count(changes.length, "change")} of changeset ${id} on ${printable(branch ?? "")} as commit ${shortId(commit)}.`
    : `Changeset ${id} had nothing to land.`;
  if (paths.length > 0) return { tone: "warn", message: `${done} Not landed:`, hint, paths };
  return { tone: commit ? "good" : "warn", message: done, hint };
}

export function aftermath({ checkout, checkoutReason, checkoutPaths, warnings }: ApplyResult): Outcome[] {
  const message = `Your checkout did not follow: ${checkoutReason}.`;
  const lagging: Outcome[] =
    checkout === "behind" || checkout === "diverged"
      ? [{ tone: "warn", message, hint: "The Audit section has the remedy.", paths: checkoutPaths }]
      : [];
  return [...lagging, ...asWarnings(warnings)];
}

export function Plan({ changesetId, preview }: { changesetId: string; preview: ApplyPreviewResult }) {
  const { changes, dropped, checks, warnings } = preview;
  return (
    <>
      {changes.length > 0 && <h3>Would land</h3>}
      <Changes name={`${changesetId} landing`} of={changes} />
      {dropped.length > 0 && <h3>{changes.length > 0 ? "Would not land" : "In the way"}</h3>}
      <Reasons name={`${changesetId} dropped`} of={dropped} />
      {checks.length > 0 && <h3>Checks</h3>}
      {checks.map((check) => (
        <div class="row">
          {printable(check.name)} <CheckBadge {...check} />
        </div>
      ))}
      {warnings.map((warning) => (
        <Report tone="warn" {...warning} />
      ))}
    </>
  );
}

export function ApplyDialog({ changesetId }: { changesetId: string }) {
  const inspected = useLive("inspectChangeset", { changesetId });
  const report = inspected.result;
  const preview = useLive("previewApply", report?.state === "pending" && { changesetId }).result;
  const [draft, setDraft] = kept<string | undefined>(`message ${changesetId}`, undefined);
  // The message is always sent, so that collecting again cannot put in one that nobody has read.
  const [first, setFirst] = useState<string>();
  if (first === undefined && report) setFirst(report.message ?? "");
  const message = draft ?? first ?? "";
  const run = async () => {
    const { approve, merge } = preview!;
    const text = message.trim() || `Apply changeset ${shortId(changesetId)}`;
    const { result, error } = await act("apply", { changesetId, approve, merge, message: text });
    if (error) return { error };
    return { result: result.replayed ? undefined : [landingOutcome(result), ...aftermath(result)] };
  };
  return (
    <Dialog
      title={`Apply changeset ${shortId(changesetId)}`}
      action={{ label: applyLabel(preview), isReady: canLand(preview), run }}
    >
      {(isActing) => (
        <Loaded live={inspected}>
          {(shown) => (
            <>
              <p>{titleOf(shown.message)}</p>
              {shown.state === "pending" ? (
                <Prospect report={shown} preview={preview} />
              ) : (
                !isActing && <Settled report={shown} isNews />
              )}
              {preview && <Plan changesetId={changesetId} preview={preview} />}
              <TextField label="Commit message" value={message} onChange={setDraft} />
            </>
          )}
        </Loaded>
      )}
    </Dialog>
  );
}

export const REJECTING = "These exact changes can then never land. A view stays open for another proposal.";

export function RejectDialog({ changesetId }: { changesetId: string }) {
  const inspected = useLive("inspectChangeset", { changesetId });
  const [reason, setReason] = kept(`reason ${changesetId}`, "");
  const run = async () => {
    const { result, error } = await act("rejectChangeset", {
      changesetId,
      reason: reason.trim() || undefined,
    });
    if (error) return { error };
    const done: Outcome = { tone: "plain", message: `Rejected changeset ${shortId(changesetId)}.` };
    return { result: result.replayed ? undefined : [done, ...asWarnings(result.warnings)] };
  };
  const isReady = inspected.result?.state === "pending";
  return (
    <Dialog
      title={`Reject changeset ${shortId(changesetId)}`}
      action={{ label: "Reject", isDangerous: true, isReady, run }}
    >
      {(isActing) => (
        <>
          <Loaded live={inspected}>
            {(report) => (
              <>
                <p>{titleOf(report.message)}</p>
                {isReady || isActing ? <p class="muted">{REJECTING}</p> : <Settled report={report} isNews />}
              </>
            )}
          </Loaded>
          <TextField
            label="Reason, for the ledger and the agent"
            value={reason}
            onChange={setReason}
            isFirst
          />
        </>
      )}
    </Dialog>
  );
}
