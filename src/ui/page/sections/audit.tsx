import { count, printable } from "../../../base/text.js";
import { Empty, Loaded, Notice, Report, Sheet } from "../parts/blocks.js";
import { Clock } from "../parts/text.js";
import { useLive } from "../store/live.js";
import { VerifyDeeply } from "./ledger.js";

/** A finding's message names this many of its paths. */
const PATHS_IN_MESSAGE = 3;

export function Audit() {
  const deepFailure = useLive("verdicts", {}).result?.deep?.failure;
  return (
    <Sheet name="audit" title="Audit" tools={<VerifyDeeply />}>
      <Loaded live={useLive("audit", {})}>
        {({ findings, notes = [], upstream, time }) => (
          <>
            <p class="muted">
              Checked at <Clock of={time} />, and again while this section is open.
            </p>
            {findings.map(({ paths = [], ...finding }) => (
              <Report tone="warn" {...finding} paths={paths.length > PATHS_IN_MESSAGE ? paths : undefined} />
            ))}
            {findings.length === 0 &&
              (deepFailure ? (
                <Notice tone="bad">
                  The audit finds nothing, but it does not look as deep as the check that failed.
                </Notice>
              ) : (
                <Empty title="No findings" advice="The repository is as the ledger says." />
              ))}
            {notes.map((note) => (
              <Report tone="plain" {...note} />
            ))}
            {upstream && (
              <Notice tone="plain">
                {`${count(upstream.commits, "commit")} came from ${printable(upstream.source)}, and ${upstream.agentWork.length} of them hold agents' work.`}
              </Notice>
            )}
          </>
        )}
      </Loaded>
    </Sheet>
  );
}
