// The trusted commit follows a host's branch, as far as that has been fetched.
import { upstreamRewritten } from "../../authority/operations/upstream.js";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import type { Context } from "../../context/context.js";
import { submit } from "../../context/signing.js";
import type { CheckoutReport, ErrorReport, SyncOptions, SyncResult } from "../../format/types.js";
import { upstreamNamed } from "../../git/remote-names.js";
import * as hints from "../../hints/index.js";
import type { Ledger, Snapshot } from "../../ledger/ledger.js";
import { branchRef, upstreamRef } from "../../ledger/ref-names.js";
import { advanceProtected, asWriter } from "../../ledger/writer.js";
import { Remote } from "../../remote/remote.js";
import { upstreamStanding } from "../../remote/upstream.js";

/** Records what has been fetched, so that new work starts from it. A rewritten upstream is not taken, and is a warning. */
export async function takeFetched(
  context: Context,
  snapshot: Snapshot,
  { dryRun }: { dryRun?: boolean | undefined },
): Promise<{ snapshot: Snapshot; warnings: ErrorReport[] }> {
  const standing = await upstreamStanding(context.repo, snapshot);
  if (standing?.relation === "rewritten")
    return {
      snapshot,
      warnings: [upstreamRewritten(standing.source, snapshot.head.entry.trustedCommit).toJSON()],
    };
  if (standing?.relation !== "newer" || dryRun) return { snapshot, warnings: [] };
  const { warnings } = await submit(
    context,
    "upstream",
    { commit: standing.tip, source: standing.source },
    {},
  );
  return { snapshot: await context.ledger.read(), warnings };
}

/** Fetches the followed branch and records it. With `acceptRewrite`, the commit that it leaves behind gets a branch. */
export async function fetchUpstream(
  context: Context,
  source: string,
  { acceptRewrite }: { acceptRewrite?: boolean | undefined },
): Promise<NonNullable<SyncResult["upstream"]>> {
  const { repo, ledger } = context;
  const { remote, branch } = upstreamNamed(repo, source);
  await new Remote(repo, remote).track(branchRef(branch), upstreamRef(source));
  const snapshot = await ledger.read();
  const standing = await upstreamStanding(repo, snapshot, { justFetched: true });
  const trusted = snapshot.head.entry.trustedCommit;
  if (!standing || standing.relation === "taken") return { source, commits: 0 };
  const request = { commit: standing.tip, source };
  const commits = Number(await repo.git.text(["rev-list", "--count", standing.tip, `^${trusted}`, "--"]));
  if (standing.relation === "newer") {
    await submit(context, "upstream", request, {});
    return { source, commits };
  }
  if (!acceptRewrite) throw upstreamRewritten(source, trusted);
  const keptAs = `awbs/before-rewrite-${shortId(trusted)}`;
  await repo.writeLock.hold(async (session) => {
    const ref = branchRef(keptAs);
    if (!(await repo.refs.read(ref))) await repo.refs.update(session, [{ ref, from: null, to: trusted }]);
  });
  await submit(context, "upstream", { ...request, rewritten: true }, { expect: trusted });
  return { source, commits, keptAs };
}

/** The branch that the policy follows, if any. */
export async function followedBy(
  ledger: Ledger,
  { acceptRewrite }: Pick<SyncOptions, "acceptRewrite">,
): Promise<string | undefined> {
  const { follow } = await (await ledger.read()).state.file("policy");
  if (follow !== undefined || !acceptRewrite) return follow;
  throw new AwbsError(
    "E_USAGE",
    "The policy follows no branch, so there is no rewrite to accept.",
    hints.sync(),
  );
}

export const followTrusted = (ledger: Ledger): Promise<CheckoutReport> =>
  asWriter(ledger, (writer) => advanceProtected(ledger.repo, writer));
