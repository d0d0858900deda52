// What is wrong with the database or the connection, and what became of the reader's actions, above every section.
import { printable } from "../../base/text.js";
import type { StatusResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { Notice, Paths, Report } from "./parts/blocks.js";
import { Clock, Hint } from "./parts/text.js";
import { VerifyDeeply } from "./sections/ledger.js";
import { refusal, silentSince } from "./store/connection.js";
import { useKeys } from "./store/keys.js";
import { useLive } from "./store/live.js";
import { dismiss, outcomes } from "./store/outcomes.js";

const CHECKS = {
  links: "The check of links and signatures",
  objects: "The audit of the files",
  deep: "The deep check",
};

const BRANCH_STATES = {
  behind: "is behind the trusted commit",
  missing: "is missing",
  diverged: "holds commits from outside the chain",
};

function Connection() {
  const since = silentSince.value;
  if (refusal.value) return <Report tone="bad" {...refusal.value} />;
  if (!since) return null;
  return (
    <Notice tone="warn">
      <strong>Waiting for the server.</strong> The page shows how things stood at{" "}
      <Clock of={since.toISOString()} />, and goes on when the server answers.{" "}
      <Hint text={hints.restartUiIfEnded()} />
    </Notice>
  );
}

function StatusProblems({
  protectedBranch,
  branch,
  authority,
  hooks,
  follow,
  upstreamRewritten,
}: StatusResult) {
  return (
    <>
      {branch !== "current" && (
        <Notice tone="warn">
          Branch {printable(protectedBranch)} {BRANCH_STATES[branch]}.{" "}
          <a href="#audit">The audit has the remedy.</a>
        </Notice>
      )}
      {upstreamRewritten && (
        <Notice tone="warn">
          {printable(follow!)} was rewritten, and does not hold the trusted commit.{" "}
          <Hint text={hints.acceptRewrite()} />
        </Notice>
      )}
      {authority !== "ready" && (
        <Notice tone="warn">
          <Hint text={hints.askDoctorWhyUnsigned()} />
        </Notice>
      )}
      {hooks !== "installed" && hooks !== "off" && (
        <Notice tone="warn">
          The hooks are {hooks}. <a href="#audit">The audit has the remedy.</a>
        </Notice>
      )}
    </>
  );
}

export function Banners() {
  const status = useLive("status", {});
  const verdicts = useLive("verdicts", {}).result ?? {};
  // A failed check is repeated until it passes. The deep one takes too long for that.
  useLive("verifyLedger", !!verdicts.links?.failure && {});
  useLive("audit", !!verdicts.objects?.failure && {});
  useKeys({ Escape: dismiss });
  const failed = (["deep", "links", "objects"] as const).filter((depth) => verdicts[depth]?.failure);
  return (
    <section class="banners" aria-label="Notices" tabIndex={-1}>
      <div role="alert">
        <Connection />
        {status.error &&
          !failed.some((depth) => verdicts[depth]!.failure!.message === status.error!.message) && (
            <Report tone="bad" {...status.error} />
          )}
        {status.result && <StatusProblems {...status.result} />}
      </div>
      {failed.map((depth) => {
        const { time, failure } = verdicts[depth]!;
        return (
          <Notice key={depth} tone="bad">
            <strong>
              {CHECKS[depth]} failed at <Clock of={time} />.
            </strong>{" "}
            <span role="alert">{printable(failure!.message)}</span> <Hint text={failure!.hint} />{" "}
            <code class="id">{failure!.code}</code> {depth === "deep" && <VerifyDeeply />}
            {Array.isArray(failure!.details?.paths) && <Paths name={depth} of={failure!.details.paths} />}
          </Notice>
        );
      })}
      <div class="outcomes">
        <div role="status" tabIndex={outcomes.value.length > 0 ? 0 : -1}>
          {outcomes.value.map((outcome) => (
            <Report {...outcome} />
          ))}
        </div>
        {outcomes.value.length > 0 && (
          <button class="small" onClick={dismiss}>
            Dismiss
          </button>
        )}
      </div>
    </section>
  );
}
