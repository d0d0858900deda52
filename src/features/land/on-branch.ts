// A landing on a branch: rehearse it on the branch's tip, check it, commit it as the user, sign it, move the branch.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Rehearsal } from "../../authority/rehearsal.js";
import { requireBranchName } from "../../authority/target.js";
import { sha256 } from "../../base/hash.js";
import { behindFor } from "../../checkout/advance.js";
import { execute } from "../../context/authority-route.js";
import type { Context } from "../../context/context.js";
import { settleGuess } from "../../context/newest-entry.js";
import type { AuthorityRequest, CheckoutReport, Outcome } from "../../format/types.js";
import { storeObjects } from "../../git/pack.js";
import type { Repository } from "../../git/repository.js";
import { unstoredObjects } from "../../git/unstored.js";
import { workTreeOn } from "../../git/worktrees.js";
import { WriteLock } from "../../git/write-lock.js";
import { followLanded, moversDirectory } from "../../ledger/branches.js";
import { branchRef, LANDED_REFS } from "../../ledger/ref-names.js";
import { asWriter } from "../../ledger/writer.js";
import { remove, replaceFile } from "../../system/files.js";
import { startBeating, stopBeating } from "../../system/heartbeat.js";
import { processName } from "../../system/process-identity.js";
import { tidyUp } from "../../system/tidy.js";
import { commitAsUser } from "../branch/commit.js";
import { checkAlone } from "../checks/verdict.js";

/** Landings on one branch take turns, checks included. Branches share a bounded number of locks. */
const lockOf = ({ commonDir, localDirectory, onProgress }: Repository, branch: string): WriteLock =>
  new WriteLock(commonDir, join(localDirectory, "branch-locks", sha256(branch).slice(0, 2)), onProgress);

/** `request` is an apply whose changeset is stored. */
export async function landOnBranch(
  context: Context,
  branch: string,
  request: AuthorityRequest,
  { jobs }: { jobs?: number | undefined },
): Promise<Outcome> {
  const { repo } = context;
  await requireBranchName(repo, branch);
  return lockOf(repo, branch).hold(async () => {
    const mover = join(moversDirectory(repo), `${processName()}.${randomUUID()}`);
    replaceFile(mover, "", { durable: true });
    startBeating(mover);
    try {
      const prepared = await prepare(context, branch, request, jobs);
      settleGuess(context);
      const outcome = await execute(context, prepared);
      return outcome.receipt
        ? { ...outcome, checkout: await moveBranch(context, branch).catch(behindFor) }
        : outcome;
    } finally {
      stopBeating(mover);
      tidyUp(() => remove(mover));
    }
  });
}

/** Adds the commit and the passes to a request. One that has landed before, or lands nothing, needs neither. */
async function prepare(
  context: Context,
  branch: string,
  request: AuthorityRequest,
  jobs: number | undefined,
): Promise<AuthorityRequest> {
  const { repo, ledger } = context;
  const rehearsal = new Rehearsal(repo, await ledger.head());
  const candidate = await rehearsal.add(request, context.now());
  if (!candidate) return request;
  const passes =
    request.skipChecks === undefined ? await checkAlone(context, rehearsal, candidate, jobs) : undefined;
  await storeObjects(repo, await unstoredObjects(repo, rehearsal.objects, [candidate.tree]));
  const made = await commitAsUser(repo, candidate);
  // From here on the commit is safe from gc, and a crash after the signature cannot keep it from its branch.
  const ref = LANDED_REFS + branch;
  await repo.writeLock.hold(async (session) => {
    await repo.refs.update(session, [{ ref, from: await repo.refs.read(ref), to: made }]);
    repo.refs.makeDurable(ref);
  });
  return { ...request, passes, params: { ...request.params, onto: candidate.parent, made } };
}

function moveBranch({ repo, ledger }: Context, name: string): Promise<CheckoutReport> {
  return asWriter(ledger, async ({ session, state }) => {
    const report = await followLanded(repo, session, state, { name });
    return (
      report ?? {
        state: (await workTreeOn(repo, branchRef(name))) ? "updated" : "none",
        paths: [],
        reason: null,
      }
    );
  });
}
