// Takes in a ledger that has arrived from elsewhere. It is verified before any ref moves.
import { AwbsError } from "../base/errors.js";
import { advanceCheckout } from "../checkout/advance.js";
import type { CheckoutReport, ErrorReport } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import type { WriteSession } from "../git/write-lock.js";
import * as hints from "../hints/index.js";
import { entriesBackFrom, verifyChain } from "../ledger/chain.js";
import { swapLedger } from "../ledger/commit-point.js";
import { readEntry, type Head } from "../ledger/entry.js";
import type { Ledger } from "../ledger/ledger.js";
import { protectedRef } from "../ledger/state.js";
import { asWriter } from "../ledger/writer.js";
import { deepVerifier } from "../rules/replay.js";

/** How this clone stands to another ledger. `head` is the other's, verified, when it holds anything new. */
export type Standing =
  { relation: "same" | "ahead" | "behind"; head: Head } | { relation: "forked"; head: Head; common: Head };

/** Verifies deeply what the stored commit `tip` adds to `local`. It writes nothing. */
export async function examineLedger({ repo }: Ledger, local: Head, tip: string): Promise<Standing> {
  if (tip === local.commit) return { relation: "same", head: local };
  const claimed = await readEntry(repo.objects, tip);
  const isNewer = claimed.chainId === local.chainId && claimed.entry.sequence > local.entry.sequence;
  if (!isNewer && (await repo.isAncestor(tip, local.commit))) return { relation: "ahead", head: local };
  const common = claimed.chainId === local.chainId && (await lastCommonEntry(repo, local, tip));
  if (!common) throw otherChain(local.chainId, claimed.chainId);
  const head = await verifyChain(repo, tip, { after: common, visit: deepVerifier(repo) });
  return common === local ? { relation: "behind", head } : { relation: "forked", head, common };
}

/** The newest entry of `local`'s chain that `tip` descends from. */
export async function lastCommonEntry(repo: Repository, local: Head, tip: string): Promise<Head | undefined> {
  const onlyHere = new Set(await repo.git.lines(["rev-list", "--first-parent", local.commit, `^${tip}`]));
  for await (const entry of entriesBackFrom(repo, local)) if (!onlyHere.has(entry.commit)) return entry;
  return undefined;
}

export const otherChain = (ours: string, theirs: string): AwbsError =>
  new AwbsError(
    "E_UNKNOWN_CHAIN",
    `The remote's ledger says that it is chain ${theirs}, but this clone holds chain ${ours}.`,
    hints.joinSuccessor(),
  );

export function forked(source: string, local: Head, theirs: Head, common: Head): AwbsError {
  const end = ({ entry, hash }: Head): string => `entry ${entry.sequence} (${hash})`;
  return new AwbsError(
    "E_FORKED",
    `The chain forked after entry ${common.entry.sequence}: this clone ends at ${end(local)}, and ${source} at ${end(theirs)}.`,
    hints.requeue(),
    { localHead: local.hash, remoteHead: theirs.hash, commonEntry: common.hash },
  );
}

export interface Taken {
  /** Absent when the checkout was not asked to move. */
  checkout?: CheckoutReport;
  warnings: ErrorReport[];
}

interface Taking {
  /** What the ledger ref holds now. */
  from: string | null;
  /** Verified. */
  head: Head;
  checkout?: boolean | undefined;
}

/** Makes `head` this clone's ledger; the pin, the mirrors and the checkout follow. */
export async function takeLedger(
  ledger: Ledger,
  session: WriteSession,
  { from, head, checkout = true }: Taking,
): Promise<Taken> {
  const { repo } = ledger;
  const to = head.entry.trustedCommit;
  if (checkout) session.journal.checkout ??= { to };
  const warnings = await swapLedger(ledger, session, { from, head });
  repo.maintain();
  if (!checkout) return { warnings };
  const branch = await protectedRef(ledger.at(head).state);
  return { checkout: await advanceCheckout(repo, session, { branch, to }), warnings };
}

/** Verifies the stored commit `tip`, and fast-forwards to it if it is newer. Returns the head afterwards. */
export function takeVerified(
  ledger: Ledger,
  tip: string,
  { checkout }: Pick<Taking, "checkout"> = {},
): Promise<Taken & { head: Head }> {
  return asWriter(ledger, async ({ session, head: local }) => {
    const standing = await examineLedger(ledger, local, tip);
    const { relation, head } = standing;
    if (standing.relation === "forked") throw forked("the other side", local, head, standing.common);
    if (relation !== "behind") return { head, warnings: [] };
    return { head, ...(await takeLedger(ledger, session, { from: local.commit, head, checkout })) };
  });
}
