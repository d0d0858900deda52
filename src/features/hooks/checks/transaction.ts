// The reference-transaction hook. Git holds its ref locks meanwhile, so the checks neither move the ledger nor take our lock.
import { join } from "node:path";
import { upstreamRewritten } from "../../../authority/operations/upstream.js";
import { AwbsError, catching } from "../../../base/errors.js";
import { shortId } from "../../../base/ids.js";
import { printable } from "../../../base/text.js";
import type { Context } from "../../../context/context.js";
import { submit } from "../../../context/signing.js";
import { nameIn, OWN_IDENTITY } from "../../../git/commit.js";
import type { RefUpdate } from "../../../git/refs.js";
import type { Repository } from "../../../git/repository.js";
import { isCheckedOut } from "../../../git/worktrees.js";
import * as hints from "../../../hints/index.js";
import { verifyChain } from "../../../ledger/chain.js";
import { readEntry, type Head } from "../../../ledger/entry.js";
import type { Ledger, Snapshot } from "../../../ledger/ledger.js";
import { branchRef, LEDGER_REF } from "../../../ledger/ref-names.js";
import { protectedRef } from "../../../ledger/state.js";
import { peekRemote } from "../../../remote/follow.js";
import { takeVerified } from "../../../remote/incoming.js";
import { Remote } from "../../../remote/remote.js";
import { upstreamNamed } from "../../../git/remote-names.js";
import { comesFromUpstream, upstreamStanding } from "../../../remote/upstream.js";
import { readText, remove, replaceFile } from "../../../system/files.js";
import { commitUnderEmptyMerge, dropEmptyMerge, mergingCommits } from "./empty-merge.js";
import {
  branchName,
  branchProblem,
  checkMirror,
  isMirror,
  isObjectId,
  rejection,
  type BranchProblem,
} from "./rules.js";
import { isUnreferenced, undoFastForward, wayBack } from "./way-back.js";

const UPSTREAM = "upstream ";

/** Names a ledger that was fetched for a pull, or the commit that upstream has brought. The hook looks for it once the pull has moved the branch. */
const fetchedFile = (repo: Repository): string => join(repo.localDirectory, "fetched-ledger");

export async function checkTransaction(ledger: Ledger, updates: readonly RefUpdate[]): Promise<void> {
  const move = updates.find(({ ref }) => ref === LEDGER_REF);
  const snapshot = ledger.at(move ? await checkLedgerMove(ledger, move) : await ledger.head());
  const { protectedBranch, guardAllBranches } = await snapshot.state.file("policy");
  for (const update of updates) {
    const { ref } = update;
    if (isMirror(ref)) await checkMirror(snapshot, update, hints.moveMirror());
    else if (ref === branchRef(protectedBranch)) await checkProtectedBranch(ledger, snapshot, update);
    else if (guardAllBranches && ref.startsWith("refs/heads/")) await checkOtherBranch(ledger.repo, update);
  }
}

/** The new ledger must continue the present one or, where that is broken or gone, the last verified entry. */
async function checkLedgerMove(ledger: Ledger, { to }: RefUpdate): Promise<Head> {
  const { repo } = ledger;
  const refuse = (problem: string): AwbsError =>
    rejection(`The ledger only grows, and this ${problem}.`, hints.syncOrRestoreLedger());
  if (!to || !isObjectId(to)) throw refuse("would delete it");
  const present = await ledger.head().catch(() => undefined);
  const pin = ledger.pins.find();
  const base = present?.commit ?? pin?.entry?.commit;
  const verify = async (): Promise<Head> => {
    const after = base === undefined ? undefined : await readEntry(repo.objects, base);
    return to === base ? after! : verifyChain(repo, to, { after });
  };
  const head = await catching(verify(), "E_LEDGER_INVALID", "E_CORRUPT");
  if (head instanceof AwbsError)
    throw refuse(`commit (${shortId(to)}) does not continue it. ${head.message.replace(/\.$/, "")}`);
  if (pin && pin.chainId !== head.chainId) throw refuse("is another chain");
  return head;
}

async function checkProtectedBranch(ledger: Ledger, snapshot: Snapshot, asked: RefUpdate): Promise<void> {
  // Git gives no old value when its caller gave none.
  const update = { ...asked, from: await ledger.repo.refs.read(asked.ref) };
  const merged = await commitUnderEmptyMerge(ledger.repo, update.to);
  const along =
    merged &&
    mergingCommits(ledger.repo).includes(merged) &&
    (await fastForwardAlong(ledger, snapshot, { ...update, to: merged }));
  if (along) {
    if (along === "upstream") replaceFile(fetchedFile(ledger.repo), UPSTREAM + merged);
    else if (readText(fetchedFile(ledger.repo)) === undefined) replaceFile(fetchedFile(ledger.repo), "");
    return;
  }
  if (await isStepOfUpstream(ledger.repo, snapshot, update)) {
    if (await ledger.repo.isAncestor(snapshot.head.entry.trustedCommit, update.to!))
      replaceFile(fetchedFile(ledger.repo), UPSTREAM + update.to!);
    return;
  }
  const refusal = await refusalOf(ledger, snapshot, update);
  if (refusal) await undoFastForward(ledger.repo, update);
  if (refusal)
    throw rejection(refusal.message, await wayBack(ledger.repo, update, refusal.kind, refusal.remedy));
}

/** What lets the protected branch take this update as a fast-forward, if anything does. */
export async function fastForwardAlong(
  ledger: Ledger,
  snapshot: Snapshot,
  update: RefUpdate & { to: string },
): Promise<"upstream" | "chain" | undefined> {
  if (!update.from || !(await ledger.repo.isAncestor(update.from, update.to))) return undefined;
  if (await isStepOfUpstream(ledger.repo, snapshot, update)) return "upstream";
  return (await refusalOf(ledger, snapshot, update)) ? undefined : "chain";
}

/** Judges what a pull on the protected branch has fetched, before Git has changed the index or a file. */
export async function checkPull(ledger: Ledger): Promise<void> {
  const { repo } = ledger;
  const snapshot = await ledger.read();
  const ref = await protectedRef(snapshot.state);
  const from = await repo.refs.read(ref);
  const fetched = readText(join(repo.gitDir, "FETCH_HEAD"))?.match(/^[0-9a-f]+(?=\t\t)/gm) ?? [];
  for (const to of fetched) {
    if (from && (await repo.isAncestor(to, from))) continue;
    if (await isStepOfUpstream(repo, snapshot, { ref, from, to })) continue;
    const refusal = await refusalOf(ledger, snapshot, { ref, from, to });
    if (!refusal) continue;
    const upstream = await repo.git.text(["for-each-ref", "--format=%(upstream:short)", ref]);
    const remedy = hints.adoptOrFollow(to, upstream);
    throw rejection(`The pull has changed nothing. ${refusal.message}`, refusal.remedy ?? remedy);
  }
}

/** A fast-forward to a commit that the followed branch has brought, and that the ledger does not know yet. */
async function isStepOfUpstream(
  repo: Repository,
  snapshot: Snapshot,
  { ref, from, to }: RefUpdate,
): Promise<boolean> {
  const { follow } = await snapshot.state.file("policy");
  if (follow === undefined || !to || !isObjectId(to) || (await snapshot.state.hasTrusted(to))) return false;
  if (from && !(await repo.isAncestor(from, to))) return false;
  if (await comesFromUpstream(repo, snapshot, to)) return true;
  // `git fetch origin main:main` moves the branch before its remote-tracking ref, so only the host can tell.
  if ((await isCheckedOut(repo, ref)) || !(await repo.isAncestor(snapshot.head.entry.trustedCommit, to)))
    return false;
  const { remote, branch } = upstreamNamed(repo, follow);
  const listing = await catching(new Remote(repo, remote).list(), "E_REMOTE");
  return !(listing instanceof AwbsError) && listing.get(branchRef(branch)) === to;
}

/** Why the protected branch may not make this move, even after a look at the remote's ledger. */
async function refusalOf(
  ledger: Ledger,
  snapshot: Snapshot,
  update: RefUpdate,
): Promise<BranchProblem | undefined> {
  const { repo } = ledger;
  const problem = await branchProblem(repo, snapshot, update);
  if (problem && problem.kind !== "deleted" && (await snapshot.state.file("policy")).follow !== undefined)
    return { ...problem, ...(await whileFollowing(repo, snapshot, update)) };
  const remote = problem?.kind === "outside" && (await sourceOf(repo, update));
  if (!remote) return problem;
  const newer = await catching(
    peekRemote(ledger, remote),
    "E_REMOTE",
    "E_FORKED",
    "E_LEDGER_INVALID",
    "E_UNKNOWN_CHAIN",
  );
  // The commit may have landed in the ledger that could not be taken, so adopting it is no remedy.
  if (newer instanceof AwbsError)
    return { ...problem, message: `${problem.message}\n${newer.message}`, remedy: newer.hint };
  if (await branchProblem(repo, ledger.at(newer), update)) return problem;
  replaceFile(fetchedFile(repo), newer.commit);
  return undefined;
}

async function whileFollowing(
  repo: Repository,
  snapshot: Snapshot,
  { ref, from, to }: RefUpdate,
): Promise<Omit<BranchProblem, "kind">> {
  const { head, state } = snapshot;
  const standing = await upstreamStanding(repo, snapshot);
  if (standing?.relation === "rewritten" && standing.tip === to) {
    const { message, hint } = upstreamRewritten(standing.source, head.entry.trustedCommit);
    return { message, remedy: hint };
  }
  const message = `Branch ${branchName(ref)} follows ${printable((await state.file("policy")).follow!)}, and moves only forward along it.`;
  if (from && !(await state.hasTrusted(from)) && !(await comesFromUpstream(repo, snapshot, from)))
    return {
      message,
      remedy: `It holds commits of its own. Keep them with \`git branch NAME\`, then run \`git reset --keep ${shortId(head.entry.trustedCommit)}\`.`,
    };
  return {
    message,
    remedy: `Keep that commit with \`git branch NAME ${shortId(to!)}\`, and open a pull request for it.`,
  };
}

/** The remote whose ledger may explain the commit. Outside a pull, only one that git-awbs signed is worth asking about. */
async function sourceOf(repo: Repository, { ref, to }: RefUpdate): Promise<Remote | undefined> {
  const commit = to && isObjectId(to) && (await catching(repo.objects.commit(to), "E_CORRUPT"));
  if (!commit || commit instanceof AwbsError) return undefined;
  const configured = await Remote.configured(repo);
  // An adoption that was a fast-forward made no commit of its own.
  const isPull = /^pull\b/.test(repo.env.GIT_REFLOG_ACTION ?? "");
  if (nameIn(commit.committer) !== OWN_IDENTITY.name) return isPull ? configured : undefined;
  const upstream = repo.config.get(`branch.${ref.slice("refs/heads/".length)}.remote`);
  return configured ?? (upstream ? new Remote(repo, upstream) : undefined);
}

/** Under `guardAllBranches`, a branch may point at any commit that exists, but gains no new one. */
async function checkOtherBranch(repo: Repository, update: RefUpdate): Promise<void> {
  const { ref, to } = update;
  if (!to || !isObjectId(to) || !(await isUnreferenced(repo, to))) return;
  throw rejection(
    `The policy guards every branch, so ${branchName(ref)} takes no new commit.`,
    hints.adoptOrTag(to),
  );
}

/** Runs once Git has let go of its locks. */
export async function takeFetchedLedger(context: Context): Promise<void> {
  const { repo, ledger } = context;
  const noted = readText(fetchedFile(repo)) ?? "";
  remove(fetchedFile(repo));
  if (isObjectId(noted)) await takeVerified(ledger, noted, { checkout: false });
  const [commit, snapshot] = [noted.slice(UPSTREAM.length), await ledger.read()];
  await dropEmptyMerge(repo, snapshot);
  const { follow: source } = await snapshot.state.file("policy");
  if (!noted.startsWith(UPSTREAM) || !source || !(await comesFromUpstream(repo, snapshot, commit))) return;
  // Where this process cannot sign, the next view or sync records it.
  await catching(
    submit(context, "upstream", { commit, source }, {}),
    "E_UNAUTHORIZED",
    "E_AUTHORITY_UNAVAILABLE",
    "E_REMOTE",
  );
}
