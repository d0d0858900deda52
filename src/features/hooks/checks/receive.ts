// The pre-receive hook. A server has no pin, since anyone may push to it: its ledger was verified as it arrived.
import { AwbsError } from "../../../base/errors.js";
import { printable } from "../../../base/text.js";
import type { RefUpdate } from "../../../git/refs.js";
import { Repository } from "../../../git/repository.js";
import * as hints from "../../../hints/index.js";
import { verifyChain } from "../../../ledger/chain.js";
import { readEntry, type Head } from "../../../ledger/entry.js";
import { CHECKPOINT_REFS, LEDGER_REF } from "../../../ledger/ref-names.js";
import { LedgerState } from "../../../ledger/state.js";
import { trustedPrefix } from "../../../ledger/trust.js";
import { sharedBranch } from "../../../remote/publish.js";
import { deepVerifier } from "../../../rules/replay.js";
import { branchProblem, checkMirror, isMirror, rejection } from "./rules.js";

const QUARANTINE = /^GIT_(OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH)$/;

/** Until the hook accepts them, the pushed objects can be reached only through the variables that it inherits. */
export async function checkReceive(
  { commonDir, env, onProgress }: Repository,
  trust: string,
  updates: readonly RefUpdate[],
): Promise<void> {
  const quarantine = Object.fromEntries(Object.entries(env).filter(([name]) => QUARANTINE.test(name)));
  const repo = await Repository.open(commonDir, {
    env,
    onProgress,
    quarantine,
    location: { GIT_DIR: commonDir },
  });
  try {
    await checkUpdates(repo, trust, updates);
  } finally {
    await repo.close();
  }
}

async function checkUpdates(repo: Repository, trust: string, updates: readonly RefUpdate[]): Promise<void> {
  const head = await headAfter(
    repo,
    trust,
    updates.find(({ ref }) => ref === LEDGER_REF),
  );
  const snapshot = head && { head, state: new LedgerState(repo.objects, head.tree) };
  const branch = snapshot && (await sharedBranch(snapshot.state));
  for (const update of updates) {
    const { ref, from } = update;
    if (ref.startsWith(CHECKPOINT_REFS) && from)
      throw rejection(`${printable(ref)} is a checkpoint, which never changes.`, "Leave it out of the push.");
    // Only the ledger says which branch is protected, so until it is here any branch might be.
    if (!snapshot && (isMirror(ref) || ref.startsWith("refs/heads/")))
      throw rejection("This server has no ledger yet.", hints.sendLedgerFirst());
    if (isMirror(ref)) await checkMirror(snapshot!, update, hints.landInClone());
    const problem = ref === branch && (await branchProblem(repo, snapshot!, update));
    if (problem) throw rejection(problem.message, hints.landInClone());
  }
}

async function headAfter(
  repo: Repository,
  trust: string,
  move: RefUpdate | undefined,
): Promise<Head | undefined> {
  const tip = await repo.refs.read(LEDGER_REF);
  const present = tip ? await readEntry(repo.objects, tip) : undefined;
  if (!move) return present;
  if (!move.to) throw rejection("The ledger cannot be deleted.", "Leave it out of the push.");
  // Git would refuse this update too, but might then go on with the others.
  if (move.from !== tip)
    throw new AwbsError("E_LOCKED", "Another push has just moved the ledger.", hints.syncAgain());
  if (!present) return verifyFromGenesis(repo, move.to, trust);
  if (move.to === tip) return present;
  if (!(await repo.isAncestor(present.commit, move.to))) {
    throw rejection(
      `This push would rewind or fork the ledger, which is at entry ${present.entry.sequence} (${present.hash}).`,
      hints.syncAfterFork(),
    );
  }
  const { chainId } = await readEntry(repo.objects, move.to);
  if (chainId !== present.chainId) throw successorRefused(present.chainId, chainId);
  return verifyChain(repo, move.to, { after: present, visit: deepVerifier(repo) });
}

const successorRefused = (ours: string, theirs: string): AwbsError =>
  new AwbsError(
    "E_UNKNOWN_CHAIN",
    `This push would replace the server's chain ${ours} by chain ${theirs}.`,
    hints.trustNewChainOnServer(),
  );

/** Verifies every entry deeply. One of them must be the entry that `trust` names. */
export async function verifyFromGenesis(repo: Repository, tip: string, trust: string): Promise<Head> {
  const [wanted, verifyDeeply] = [trustedPrefix(trust), deepVerifier(repo)];
  let found = false;
  const head = await verifyChain(repo, tip, {
    visit: (entry, previous) => ((found ||= entry.hash.startsWith(wanted)), verifyDeeply(entry, previous)),
  });
  if (found) return head;
  throw new AwbsError(
    "E_UNKNOWN_CHAIN",
    `The ledger holds no entry ${wanted}, which this server trusts.`,
    "Check the remote, and the id that was given to `--trust`.",
  );
}
