// The pre-push hook.
import { AwbsError, catching } from "../../../base/errors.js";
import type { RefUpdate } from "../../../git/refs.js";
import type { Repository } from "../../../git/repository.js";
import * as hints from "../../../hints/index.js";
import { entriesBackFrom } from "../../../ledger/chain.js";
import type { Head } from "../../../ledger/entry.js";
import type { Ledger, Snapshot } from "../../../ledger/ledger.js";
import { LEDGER_REF } from "../../../ledger/ref-names.js";
import { sharedBranch } from "../../../remote/publish.js";
import { Remote } from "../../../remote/remote.js";
import { branchName, branchProblem, checkMirror, isMirror, rejection } from "./rules.js";

export async function checkPush(ledger: Ledger, url: string, updates: readonly RefUpdate[]): Promise<void> {
  const { repo } = ledger;
  const snapshot = await ledger.read();
  const branch = await sharedBranch(snapshot.state);
  const move = updates.find(({ ref }) => ref === LEDGER_REF);
  const sent = move && (await checkLedgerPush(repo, snapshot.head, move));
  for (const update of updates) {
    if (isMirror(update.ref))
      await checkMirror(sent ? ledger.at(sent) : snapshot, update, hints.syncInsteadOfPush());
    if (update.ref !== branch) continue;
    await checkBranchPush(repo, snapshot, update);
    const theirs = sent?.commit ?? (await new Remote(repo, url).list()).get(LEDGER_REF);
    // A remote without a ledger is a plain copy of the branch.
    if (!theirs) continue;
    const entry = await findEntry(repo, snapshot.head, theirs);
    if (!entry || !(await ledger.at(entry).state.hasTrusted(update.to!)))
      throw rejection(
        `This push would put ${branchName(update.ref)} ahead of what the remote's ledger explains.`,
        hints.syncInsteadOfPush(),
      );
  }
}

async function checkBranchPush(repo: Repository, snapshot: Snapshot, update: RefUpdate): Promise<void> {
  const problem = await branchProblem(repo, snapshot, update);
  if (!problem) return;
  const hint = problem.kind === "outside" ? hints.adoptBeforePush() : hints.revertInsteadOfForcePush();
  throw rejection(problem.message, hint);
}

async function checkLedgerPush(repo: Repository, head: Head, { from, to }: RefUpdate): Promise<Head> {
  const sent = to && (await findEntry(repo, head, to));
  if (sent && (!from || (await findEntry(repo, sent, from)))) return sent;
  throw rejection(
    "This push would not continue the remote's ledger with entries of this one.",
    hints.syncInsteadOfPush(),
  );
}

async function findEntry(repo: Repository, head: Head, commit: string): Promise<Head | undefined> {
  if ((await catching(repo.objects.commit(commit), "E_CORRUPT")) instanceof AwbsError) return undefined;
  for await (const entry of entriesBackFrom(repo, head)) if (entry.commit === commit) return entry;
  return undefined;
}
