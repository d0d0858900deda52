// pre-commit and its kin, which can refuse before Git has changed anything.
import { printable, shellWord } from "../../../base/text.js";
import * as hints from "../../../hints/index.js";
import type { Ledger } from "../../../ledger/ledger.js";
import { branchRef } from "../../../ledger/ref-names.js";
import { mergingCommits } from "./empty-merge.js";
import { branchName, rejection } from "./rules.js";
import { checkPull, fastForwardAlong } from "./transaction.js";
import { stoppedCommand } from "./way-back.js";

export async function checkEarly(
  ledger: Ledger,
  hook: string,
  [ref = "", upstream]: readonly string[],
): Promise<void> {
  const { repo } = ledger;
  const snapshot = await ledger.read();
  const { protectedBranch, guardAllBranches, follow } = await snapshot.state.file("policy");
  const isProtected = ref === branchRef(protectedBranch);
  if (!isProtected && !guardAllBranches) return;
  const subject = isProtected
    ? `Branch ${branchName(ref)} is protected`
    : `The policy guards every branch, ${branchName(ref)} too`;
  const following =
    isProtected && follow !== undefined && `Branch ${branchName(ref)} follows ${printable(follow)}`;
  if (hook === "pre-rebase") {
    const [tip, onto] = await Promise.all([repo.refs.read(ref), upstream && repo.findCommit(upstream)]);
    // That is a fast-forward, which reference-transaction judges.
    if (tip && onto && (await repo.isAncestor(tip, onto))) return;
    if (isProtected && repo.env.GIT_REFLOG_ACTION?.startsWith("pull")) await checkPull(ledger);
    if (following) throw rejection(`${following}, so it cannot be rebased.`, hints.syncFollowedBranch());
    throw rejection(`${subject}, so it cannot be rebased.`, hints.adoptOrRevert());
  }
  if (hook === "pre-merge-commit" && isProtected) {
    const [to, ...more] = mergingCommits(repo);
    const from = await repo.refs.read(ref);
    if (to && more.length === 0 && (await fastForwardAlong(ledger, snapshot, { ref, from, to }))) return;
  }
  const stopped = hook === "pre-merge-commit" ? "merge" : await stoppedCommand(repo);
  if (following) throw rejection(`${following}, so it takes no commit here.`, hints.workOnBranch(stopped));
  const elsewhere = guardAllBranches ? "" : " Or commit on another branch, after `git switch -c NAME`.";
  const home = isProtected ? "" : `Run \`git switch ${shellWord(protectedBranch)}\`. `;
  const afterStopped: Record<string, string> = {
    merge: hints.abortMergeAndAdopt(),
    am: hints.abortPatchAndCommit(),
  };
  const otherwise = stopped ? `Run \`git ${stopped} --quit\` first. ` : home;
  throw rejection(
    `${subject}: it moves only along the trusted chain.`,
    afterStopped[stopped ?? ""] ?? otherwise + hints.commitInstead() + elsewhere,
  );
}
