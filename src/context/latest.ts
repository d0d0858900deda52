import type { Snapshot } from "../ledger/ledger.js";
import { Remote } from "../remote/remote.js";
import type { Context } from "./context.js";

/**
 * The ledger that new work should start from. Where `awbs.remote` is set, that is the remote's, so the clone
 * catches up first; a dry run only looks.
 */
export async function latestSnapshot(
  { repo, ledger }: Context,
  { dryRun }: { dryRun?: boolean | undefined } = {},
): Promise<Snapshot> {
  const remote = await Remote.configured(repo);
  if (!remote) return ledger.read();
  const { catchUp, peekRemote } = await import("../authority/catch-up.js");
  return ledger.at(await (dryRun ? peekRemote : catchUp)(ledger, remote));
}
