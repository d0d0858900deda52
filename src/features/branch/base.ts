// What a view starts from: the trusted commit, or the branch that its work goes to.
import { branchForLabel, isBranchTaken, otherBranch, requireBranchName } from "../../authority/target.js";
import { shortId } from "../../base/ids.js";
import { count, printable, shellWord } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { ErrorReport, ViewCreateRequest } from "../../format/types.js";
import { currentBranch, workTreeOn } from "../../git/worktrees.js";
import * as hints from "../../hints/index.js";
import { changesetsNamedIn, hostedBranch, tipOfBranch } from "../../ledger/branches.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { BASE_REFS, branchRef } from "../../ledger/ref-names.js";
import { findMerges } from "../follow/merged.js";

/** A branch may also be given by its full name, as Git prints it. */
export const tidyBranch = (typed: string | undefined): string | undefined =>
  typed?.replace(/^refs\/heads\//, "");

/** The commit for a new view whose work goes to `branch`. Unless `dryRun`, a branch's commit is kept for the view. */
export async function baseFor(
  { repo }: Context,
  { head, state }: Snapshot,
  branch: string | undefined,
  { dryRun }: { dryRun?: boolean | undefined },
): Promise<string> {
  const tip = branch === undefined ? undefined : await tipOfBranch(repo, state, branch);
  if (tip === undefined) return head.entry.trustedCommit;
  if (!dryRun && !(await state.hasTrusted(tip))) {
    const ref = BASE_REFS + tip;
    await repo.writeLock.hold(async (session) =>
      repo.refs.update(session, [{ ref, from: await repo.refs.read(ref), to: tip }]),
    );
  }
  return tip;
}

/** What the request for a new view says of its branch. */
export async function branchTerms(
  { repo }: Context,
  { state }: Snapshot,
  { branch: typed, label }: Pick<ViewCreateRequest, "branch" | "label">,
): Promise<Pick<ViewCreateRequest, "branch" | "labelIsTaken">> {
  const policy = await state.file("policy");
  const branch = otherBranch(policy, tidyBranch(typed));
  if (branch !== undefined) {
    await requireBranchName(repo, branch);
    return { branch };
  }
  if (policy.follow === undefined) return {};
  await requireBranchName(repo, "awbs/-");
  const named = branchForLabel(label);
  return { labelIsTaken: named !== undefined && (await isBranchTaken(repo, named)) };
}

/** What the user should know before an agent starts from `base`, for work that goes to `branch`. */
export const baseWarnings = (
  context: Context,
  snapshot: Snapshot,
  branch: string | undefined,
  base: string,
): Promise<ErrorReport[]> =>
  branch === undefined
    ? otherBranchWarnings(context, snapshot)
    : staleBranchWarnings(context, snapshot, branch, base);

/** What the host has gained that a view of `branch`, based on `base`, would lack. */
export async function staleBranchWarnings(
  context: Context,
  snapshot: Snapshot,
  branch: string | undefined,
  base: string,
): Promise<ErrorReport[]> {
  if (branch === undefined) return [];
  const merged = await mergedBranchWarnings(context, snapshot, branch, base);
  return merged.length > 0 ? merged : behindHostWarnings(context, snapshot, branch);
}

/** A reviewer may have added commits. They are not taken unasked, since the user may have reset the branch to drop them. */
async function behindHostWarnings(
  { repo }: Context,
  { state }: Snapshot,
  branch: string,
): Promise<ErrorReport[]> {
  const ref = branchRef(branch);
  const [tip, hosted] = await Promise.all([repo.refs.read(ref), hostedBranch(repo, state, branch)]);
  if (!tip || !hosted || tip === hosted.tip || !(await repo.isAncestor(tip, hosted.tip))) return [];
  return [
    {
      code: "E_OTHER_BRANCH",
      message: `Branch ${printable(branch)} is behind ${printable(`${hosted.remote}/${branch}`)}, so the view lacks the newest commits there.`,
      hint: hints.pullHostedBranch(hosted.remote, branch, (await workTreeOn(repo, ref))?.path),
    },
  ];
}

/** After a squash or a rebase, a pull request from the same branch would show its old commits again. */
async function mergedBranchWarnings(
  { repo }: Context,
  snapshot: Snapshot,
  branch: string,
  base: string,
): Promise<ErrorReport[]> {
  const { head, state } = snapshot;
  if ((await state.file("policy")).follow === undefined) return [];
  const last = changesetsNamedIn((await repo.objects.commit(base)).message).at(-1);
  const merged =
    last !== undefined && base !== head.entry.trustedCommit && (await findMerges(repo, snapshot)).get(last);
  if (!merged) return [];
  return [
    {
      code: "E_OTHER_BRANCH",
      message: `Upstream has already merged branch ${printable(branch)}, as ${shortId(merged)}. The view starts from that branch, without what upstream has gained since.`,
      hint: hints.leaveMergedBranch(),
    },
  ];
}

/** Someone who stands on a branch of their own expects the agent to see its commits. */
async function otherBranchWarnings({ repo }: Context, { head, state }: Snapshot): Promise<ErrorReport[]> {
  const [current, { protectedBranch, follow }] = await Promise.all([
    currentBranch(repo, repo.gitDir),
    state.file("policy"),
  ]);
  if (!repo.workTree || !current?.startsWith(branchRef("")) || current === branchRef(protectedBranch))
    return [];
  const ahead = ["rev-list", "--count", "--ignore-missing", current, `^${head.entry.trustedCommit}`, "--"];
  const own = Number(await repo.git.text(ahead));
  if (own === 0) return [];
  const name = current.slice(branchRef("").length);
  return [
    {
      code: "E_OTHER_BRANCH",
      message: `You are on branch ${printable(name)}, but the view starts from ${printable(follow ?? protectedBranch)}, without the ${count(own, "commit")} of your branch.`,
      hint: `To work on your branch, add \`--branch ${printable(shellWord(name))}\`.`,
    },
  ];
}
