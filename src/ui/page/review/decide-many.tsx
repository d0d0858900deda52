// One decision for several changesets. Each gets its own entry and its own answer.
import { useState } from "preact/hooks";
import { shortId } from "../../../base/ids.js";
import { count } from "../../../base/text.js";
import type { ErrorReport } from "../../../format/types.js";
import { Loaded, Reasons } from "../parts/blocks.js";
import { Checkbox, Dialog, TextField } from "../parts/dialog.js";
import { Id, titleOf } from "../parts/text.js";
import { act } from "../store/connection.js";
import { kept } from "../store/kept.js";
import { useLive } from "../store/live.js";
import type { Outcome } from "../store/outcomes.js";
import { aftermath, landingOutcome, REJECTING } from "./decide.js";
import { Prospect, Settled, StandingBadge } from "./standing.js";

interface ManyProps {
  changesetIds: string[];
  onDone(): void;
}

const refused = (changesetId: string, { message, hint }: ErrorReport): Outcome => ({
  tone: "bad",
  message: `Changeset ${shortId(changesetId)}: ${message}`,
  hint,
});

function Member({
  changesetId,
  isActing,
  withProspect,
}: {
  changesetId: string;
  isActing: boolean;
  withProspect?: boolean;
}) {
  const inspected = useLive("inspectChangeset", { changesetId });
  const preview = useLive(
    "previewApply",
    withProspect && inspected.result?.state === "pending" && { changesetId },
  ).result;
  return (
    <div class="card">
      <Loaded live={inspected}>
        {(report) => (
          <>
            <div class="row">
              <strong>{titleOf(report.message)}</strong> <Id of={changesetId} /> <StandingBadge {...report} />
            </div>
            {report.state === "pending"
              ? withProspect && <Prospect report={report} preview={preview} />
              : !isActing && <Settled report={report} isNews />}
            {preview && <Reasons name={`${changesetId} dropped`} of={preview.dropped} />}
          </>
        )}
      </Loaded>
    </div>
  );
}

export function ApplyManyDialog({ changesetIds, onDone }: ManyProps) {
  const [merge, setMerge] = useState(false);
  const [approve, setApprove] = useState(false);
  const run = async () => {
    const { result, error } = await act("apply", { changesetIds, merge, approve });
    if (error) return { error };
    onDone();
    const each = result.results!.map((one) =>
      one.error ? refused(one.changesetId, one.error) : landingOutcome(one),
    );
    return { result: [...each, ...aftermath(result)] };
  };
  const label = `Apply ${count(changesetIds.length, "changeset")}`;
  return (
    <Dialog title={label} action={{ label, isReady: true, run }}>
      {(isActing) => (
        <>
          <p class="muted">
            They land in this order, each with its own message. One that is refused does not stop the others.
          </p>
          {changesetIds.map((changesetId) => (
            <Member key={changesetId} changesetId={changesetId} isActing={isActing} withProspect />
          ))}
          <Checkbox
            label="Merge those that conflict, also with each other"
            checked={merge}
            onChange={setMerge}
          />
          <Checkbox
            label="Approve those that need it, landing the part within scope"
            checked={approve}
            onChange={setApprove}
          />
        </>
      )}
    </Dialog>
  );
}

export function RejectManyDialog({ changesetIds, onDone }: ManyProps) {
  const [reason, setReason] = kept(`reason ${changesetIds.join()}`, "");
  const reject = async (changesetId: string): Promise<Outcome> => {
    const { result, error } = await act("rejectChangeset", {
      changesetId,
      reason: reason.trim() || undefined,
    });
    if (error) return refused(changesetId, error);
    const id = shortId(changesetId);
    return result.replayed
      ? {
          tone: "warn",
          message: `Changeset ${id} was already rejected by someone else, whose reason stands.`,
        }
      : { tone: "plain", message: `Rejected changeset ${id}.` };
  };
  const run = async () => {
    const result = await Promise.all(changesetIds.map(reject));
    onDone();
    return { result };
  };
  const label = `Reject ${count(changesetIds.length, "changeset")}`;
  return (
    <Dialog title={label} action={{ label, isDangerous: true, isReady: true, run }}>
      {(isActing) => (
        <>
          <p class="muted">{REJECTING}</p>
          {changesetIds.map((changesetId) => (
            <Member key={changesetId} changesetId={changesetId} isActing={isActing} />
          ))}
          <TextField
            label="Reason, for the ledger and the agents"
            value={reason}
            onChange={setReason}
            isFirst
          />
        </>
      )}
    </Dialog>
  );
}
