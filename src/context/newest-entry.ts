// New work must start from the newest entry, which may be at a service or a remote.
import { AwbsError, hasCode } from "../base/errors.js";
import type { Snapshot } from "../ledger/ledger.js";
import { Remote } from "../remote/remote.js";
import { serviceOf } from "./authority-route.js";
import type { Context } from "./context.js";

/** Where `awbs.remote` is set, the clone catches up first; a dry run only looks. */
export async function latestSnapshot(
  { repo, ledger }: Context,
  { dryRun }: { dryRun?: boolean | undefined } = {},
): Promise<Snapshot> {
  const remote = await Remote.configured(repo);
  if (!remote) return ledger.read();
  const { followRemote, peekRemote } = await import("../remote/follow.js");
  return ledger.at(await (dryRun ? peekRemote : followRemote)(ledger, remote));
}

/** Says that the call has asked the authority, or done anything else that it must not do twice. */
export function settleGuess({ guess }: Context): void {
  if (guess?.state === "open") guess.state = "settled";
}

/**
 * Runs a method that may sign. Asking the remote first would cost every operation a second connection, so the
 * method starts from what this clone has. If it ends without the remote having confirmed that, the clone catches
 * up, and the method runs again on whatever was new.
 */
export async function fromNewestEntry<Result>(
  context: Context,
  { dryRun = false }: { dryRun?: boolean },
  run: (context: Context) => Promise<Result>,
): Promise<Result> {
  settleGuess(context);
  if (context.workspace) return run(context);
  const service = serviceOf(context);
  if (service) await (await service).takeNewEntries(context.controllerToken, !dryRun);
  if (service || dryRun || !(await Remote.configured(context.repo))) return run(context);

  const guess: Context["guess"] = { state: "open" };
  const before = await context.ledger.head();
  const first = run({ ...context, guess });
  const failure = await first.then(
    () => undefined,
    (error: unknown) => error,
  );
  if (guess.state === "wrong") return run(context);
  const isFinal =
    failure && (!(failure instanceof AwbsError) || hasCode(failure, "E_REMOTE", "E_HOOK_REJECTED"));
  if (guess.state === "settled" || isFinal) return first;
  return (await latestSnapshot(context)).head.commit === before.commit ? first : run(context);
}
