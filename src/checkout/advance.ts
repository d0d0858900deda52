// Moves a branch, and the work tree that has it checked out, up to what has landed.
import { rethrowBug, toAwbsError } from "../base/errors.js";
import type { CheckoutReport } from "../format/types.js";
import { holdWaitingContent } from "../git/lfs-holds.js";
import type { Repository } from "../git/repository.js";
import { currentBranch, isCheckedOut, workTreeOn, type WorkTree } from "../git/worktrees.js";
import type { WriteSession } from "../git/write-lock.js";
import { holdIndex } from "./index-lock.js";
import { noteMoveUnder, waitForSwitches } from "./switches.js";
import { Blocked, moveWorkTree, requireNoCommandUnderWay, type Merged } from "./work-tree.js";

const MOST_SWITCHES = 5;

export interface Advance {
  /** A full ref name. */
  branch: string;
  to: string;
  /** A commit known to be an ancestor of `to`, which saves asking Git. */
  after?: string;
  merge?: boolean | undefined;
}

class Switched extends Blocked {
  constructor() {
    super("its work tree keeps switching branches");
  }
}

/** Never overwrites the user's work: what stops it is in the report. */
export async function advanceCheckout(
  repo: Repository,
  session: WriteSession,
  advance: Advance,
): Promise<CheckoutReport> {
  const report = await reportOnAdvance(repo, session, advance);
  const isWaiting = report.state === "behind" || report.state === "diverged";
  // The landing has happened, so a failure here must not make it look failed.
  await holdWaitingContent(repo, advance.branch, isWaiting ? advance.to : null).catch(rethrowBug);
  return report;
}

/** The work has landed by now, so whatever stops its branch is reported and not thrown. */
export const behindFor = (error: unknown): CheckoutReport =>
  error instanceof Blocked
    ? { state: "behind", paths: error.paths, reason: error.message }
    : { state: "behind", paths: [], reason: toAwbsError(error).message.replace(/\.$/, "") };

async function reportOnAdvance(
  repo: Repository,
  session: WriteSession,
  advance: Advance,
): Promise<CheckoutReport> {
  for (let switches = 0; ; switches++) {
    try {
      return await tryToAdvance(repo, session, advance);
    } catch (error) {
      if (error instanceof Switched && switches < MOST_SWITCHES) continue;
      return behindFor(error);
    } finally {
      if (!session.journal.checkout?.diedAt) session.journal.checkout = undefined;
    }
  }
}

async function tryToAdvance(
  repo: Repository,
  session: WriteSession,
  advance: Advance,
): Promise<CheckoutReport> {
  const { branch, to } = advance;
  let [from, workTree] = await Promise.all([repo.refs.read(branch), workTreeOn(repo, branch)]);
  if (!workTree && from && from !== to && (await waitForSwitches(repo)))
    [from, workTree] = await Promise.all([repo.refs.read(branch), workTreeOn(repo, branch)]);
  if (from && from !== advance.after && !(await repo.isAncestor(from, to)))
    return { state: "diverged", paths: [], reason: "the branch holds a commit from outside the chain" };
  const moveBranch = (whileLocked?: () => Promise<void>): Promise<void> =>
    repo.refs.update(session, [{ ref: branch, from, to }], whileLocked);
  let merged: Merged = {};
  if (from !== to && workTree)
    merged = await moveTogether(repo, session, workTree, { ...advance, from }, moveBranch);
  else if (from !== to) {
    // Moving the branch under that work tree would leave the inverse of what landed staged there.
    if (from && (await isCheckedOut(repo, branch))) {
      const reason =
        "its work tree cannot be found from here; change to it, or run `git worktree prune` if it is deleted";
      throw (await workTreeOn(repo, branch)) ? new Switched() : new Blocked(reason);
    }
    await moveBranch();
    // A switch may have ended between the look at HEAD and the move.
    workTree = from ? await workTreeOn(repo, branch) : undefined;
    if (workTree) await moveTogether(repo, session, workTree, { ...advance, from }, (move) => move());
  }
  return { state: workTree ? "updated" : "none", paths: [], reason: null, ...merged };
}

/** Moves the files and, through `moveBranch`, the branch, with no Git command of the user's between the two. */
async function moveTogether(
  repo: Repository,
  session: WriteSession,
  workTree: WorkTree,
  { branch, from, to, merge }: Advance & { from: string | null },
  moveBranch: (whileLocked: () => Promise<void>) => Promise<void>,
): Promise<Merged> {
  // A rebase takes the index's lock for each of its steps, and stops if it finds ours.
  await requireNoCommandUnderWay(repo, workTree);
  const before = await (from ? repo.objects.treeOf(from) : repo.objects.emptyTree);
  let merged: Merged = {};
  await holdIndex(repo, session, workTree, () => {
    // The branch's step syncs the journal, so this survives a power loss.
    if (!session.journal.checkout?.diedAt) session.journal.checkout = { to, startedAt: Date.now() };
    return moveBranch(async () => {
      if ((await currentBranch(repo, workTree.gitDir)) !== branch) throw new Switched();
      noteMoveUnder(workTree, branch);
      merged = await moveWorkTree(repo, session, workTree, { before, to, merge });
    });
  });
  return merged;
}
