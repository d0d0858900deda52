// A view's newer changeset inherits the message that was given for an older one.
import type { Context } from "../../context/context.js";
import type { Contract, WorkspaceRecord } from "../../format/types.js";
import type { LedgerState } from "../../ledger/state.js";
import { lineageOf, unlandedIn } from "../../ledger/views.js";

export async function rememberMessage(
  { repo, registry }: Context,
  { path, viewId, described }: WorkspaceRecord,
  message: string | undefined,
): Promise<void> {
  if (!message || (described?.message === message && described.viewId === viewId)) return;
  await repo.writeLock.hold(async () => {
    const record = registry.filedAt(path);
    if (record?.viewId === viewId) registry.save({ ...record, described: { viewId, message } });
  });
}

/** The message passes through a refresh or a grant, but not past a landing, whose commit has used it. */
export async function inheritedMessage(
  state: LedgerState,
  described: WorkspaceRecord["described"],
  contract: Contract,
): Promise<string | undefined> {
  if (!described || described.viewId === contract.viewId) return described?.message;
  const unlanded = unlandedIn(await lineageOf(state, contract.predecessor));
  return unlanded.includes(described.viewId) ? described.message : undefined;
}
