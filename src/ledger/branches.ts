// Work that lands on a branch. The entry names the commit, and the branch then follows it as the protected one does.
import { join } from "node:path";
import { AwbsError, catching } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { printable, shellWord } from "../base/text.js";
import { advanceCheckout } from "../checkout/advance.js";
import type { CheckoutReport } from "../format/types.js";
import { holdWaitingContent } from "../git/lfs-holds.js";
import { pushRemoteOf } from "../git/remote-names.js";
import type { Repository } from "../git/repository.js";
import { rebaseStart } from "../git/worktrees.js";
import type { WriteSession } from "../git/write-lock.js";
import { listDirectory, remove } from "../system/files.js";
import { isDead } from "../system/heartbeat.js";
import { processState } from "../system/process-identity.js";
import { ownerOf } from "../system/scratch.js";
import { branchRef, idsUnder, LANDED_REFS, upstreamRef } from "./ref-names.js";
import type { LedgerState } from "./state.js";

export const TRAILER = "Awbs-Changeset";

/** The changesets that the trailers in a message name. A host indents or lists them when it squashes. */
export const changesetsNamedIn = (message: string): string[] =>
  message.match(new RegExp(`(?<=${TRAILER}: )[0-9a-f]{64}`, "g")) ?? [];

async function hasLanded({ objects }: Repository, state: LedgerState, commit: string): Promise<boolean> {
  const found = await catching(objects.commit(commit), "E_CORRUPT");
  const id = found instanceof AwbsError ? undefined : changesetsNamedIn(found.message).at(-1);
  return id !== undefined && (await state.get("changesets", id))?.receipt.branch?.commit === commit;
}

/** What has landed on the branch `name` and is not on it yet, because local files or a crash held it back. */
export async function owedTo(
  repo: Repository,
  state: LedgerState,
  name: string,
): Promise<string | undefined> {
  const [noted, tip] = await Promise.all([
    repo.refs.read(LANDED_REFS + name),
    repo.refs.read(branchRef(name)),
  ]);
  if (!noted) return undefined;
  // The ref is set before the entry is signed, so its last commit may never have landed.
  for (const commit of [noted, ...(await repo.objects.commit(noted)).parents]) {
    if (tip && (await repo.isAncestor(commit, tip))) return undefined;
    if (await hasLanded(repo, state, commit)) return commit;
  }
  return undefined;
}

/** The branch `name` on the remote that it is pushed to, as last fetched. */
export async function hostedBranch(
  repo: Repository,
  state: LedgerState,
  name: string,
): Promise<{ remote: string; tip: string } | undefined> {
  const remote = pushRemoteOf(repo, name, (await state.file("policy")).follow);
  const tip = await repo.refs.read(upstreamRef(`${remote}/${name}`));
  return tip ? { remote, tip } : undefined;
}

/**
 * The commit that new work on the branch `name` builds on; undefined when there is no such branch yet.
 * As with `git switch`, a branch that only the remote has counts.
 */
export async function tipOfBranch(
  repo: Repository,
  state: LedgerState,
  name: string,
): Promise<string | undefined> {
  const [owed, tip] = await Promise.all([owedTo(repo, state, name), repo.refs.read(branchRef(name))]);
  if (!owed) return tip ?? (await hostedBranch(repo, state, name))?.tip;
  if (!tip || (await repo.isAncestor(tip, owed))) return owed;
  throw new AwbsError(
    "E_CHECKOUT_BLOCKED",
    `Commit ${shortId(owed)} landed for branch ${printable(name)}, which has since moved on without it.`,
    `On that branch, run \`git merge ${shortId(owed)}\`. To go on without that commit, run \`git update-ref -d ${shellWord(LANDED_REFS + name)}\`.`,
  );
}

/** Moves the branch `name`, and a work tree that has it checked out, to what has landed for it. */
export async function followLanded(
  repo: Repository,
  session: WriteSession,
  state: LedgerState,
  { name, merge }: { name: string; merge?: boolean | undefined },
): Promise<CheckoutReport | undefined> {
  const to = await owedTo(repo, state, name);
  const report = to && (await advanceCheckout(repo, session, { branch: branchRef(name), to, merge }));
  if (report && report.state === "behind") return report;
  if (report && report.state === "diverged")
    return {
      ...report,
      state: "behind",
      reason: `branch ${printable(name)} has moved on, so ${shortId(to)} must be merged into it`,
    };
  const ref = LANDED_REFS + name;
  const noted = await repo.refs.read(ref);
  // A commit that has not landed is left alone, because another process may be signing its entry just now.
  if (noted && (await hasLanded(repo, state, noted)))
    await repo.refs.update(session, [{ ref, from: noted, to: null }]);
  return report || undefined;
}

/**
 * A rebase that a landing has overtaken could not end, and its abort would drop the landing. So the branch goes back,
 * and the landing waits as if it had come during the rebase.
 */
export async function yieldToRebase(
  repo: Repository,
  session: WriteSession,
  state: LedgerState,
  ref: string,
): Promise<void> {
  const [start, tip] = [rebaseStart(repo.gitDir, ref), await repo.refs.read(ref)];
  if (!start || !tip || tip === start || !(await hasLanded(repo, state, tip))) return;
  const waiting = LANDED_REFS + ref.slice(branchRef("").length);
  if (!(await repo.refs.read(waiting)))
    await repo.refs.update(session, [{ ref: waiting, from: null, to: tip }]);
  await repo.refs.update(session, [{ ref, from: tip, to: start }]);
  await holdWaitingContent(repo, ref, tip);
}

export async function followAllLanded(
  repo: Repository,
  session: WriteSession,
  state: LedgerState,
  merge?: boolean,
): Promise<CheckoutReport[]> {
  const reports = [];
  for (const name of idsUnder(LANDED_REFS, await repo.refs.list(LANDED_REFS))) {
    const report = await followLanded(repo, session, state, { name, merge });
    if (report) reports.push(report);
  }
  return reports;
}

/** Holds a file for each process that is between signing a landing and moving its branch. */
export const moversDirectory = (repo: Repository): string => join(repo.localDirectory, "moving-branches");

export async function finishForDeadMovers(
  repo: Repository,
  session: WriteSession,
  state: LedgerState,
): Promise<void> {
  const directory = moversDirectory(repo);
  const silent = listDirectory(directory).filter((name) => processState(ownerOf(name)) !== "running");
  if (silent.length === 0) return;
  // One under another host name may still be alive. It does no harm to move its branch, but its file must stay.
  const dead = silent.filter((name) => isDead(ownerOf(name), join(directory, name)));
  await followAllLanded(repo, session, state);
  for (const name of dead) remove(join(directory, name));
}
