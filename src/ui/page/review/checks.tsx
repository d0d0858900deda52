import { useState } from "preact/hooks";
import { printable } from "../../../base/text.js";
import type { ApplyPreviewResult } from "../../../format/types.js";
import * as hints from "../../../hints/index.js";
import { Empty, Output, Report } from "../parts/blocks.js";
import { Badge, Clock, Path } from "../parts/text.js";
import { act } from "../store/connection.js";
import { dismiss, tell } from "../store/outcomes.js";

const STATES = {
  untried: ["plain", "not run on this result"],
  passed: ["good", "passed"],
  failed: ["bad", "failed"],
  "failed-earlier": ["warn", "failed on an earlier result"],
} as const;

export const CheckBadge = ({ state }: ApplyPreviewResult["checks"][number]) => (
  <Badge tone={STATES[state][0]}>{STATES[state][1]}</Badge>
);

/** The policy's checks, on the tree that would land now. */
export function Checks({ changesetId, preview }: { changesetId: string; preview: ApplyPreviewResult }) {
  const { checks, merge, refusal, warnings } = preview;
  const [isRunning, setRunning] = useState(false);
  const run = async (): Promise<void> => {
    if (isRunning) return;
    dismiss();
    setRunning(true);
    const { error } = await act("runChecks", { changesetId, merge });
    if (error) tell([{ ...error, tone: "bad" }]);
    setRunning(false);
  };
  if (refusal) return <Empty title="It cannot land, so there is no result to check" />;
  if (checks.length === 0)
    return <Empty title="No check of the policy covers these changes" advice={hints.firstCheck()} />;
  return (
    <>
      <div class="row">
        <span class="muted">Applying runs each check that has not passed on this result.</span>
        <button class="push" aria-disabled={isRunning} onClick={run}>
          {isRunning ? "Running…" : "Run the checks"}
        </button>
      </div>
      {warnings.map((warning) => (
        <Report tone="warn" {...warning} />
      ))}
      {checks.map((check) => (
        <div class="card" key={check.name}>
          <div class="row">
            <strong>{printable(check.name)}</strong>
            <CheckBadge {...check} />
            {check.failure}
            <span class="muted push">{check.time && <Clock of={check.time} />}</span>
          </div>
          {check.log && (
            <>
              <Output label={`Output of ${printable(check.name)}`} text={check.output} />
              <p class="muted">
                The whole output is in <Path of={check.log} />
              </p>
            </>
          )}
        </div>
      ))}
    </>
  );
}
