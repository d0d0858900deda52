// What the parts of a requeue share.
import type { OperationName, ParamsOf } from "../../../authority/operations/index.js";
import type { Contract, RequeueReport } from "../../../format/types.js";
import type { Head } from "../../../ledger/entry.js";
import type { Ledger, Snapshot } from "../../../ledger/ledger.js";
import { OPERATION_TYPES, type RequeuedBy, type RequeueStep } from "../../../ledger/operation-types.js";
import type { LedgerState } from "../../../ledger/state.js";

export interface Signing {
  submit<N extends OperationName>(name: N, params: ParamsOf<N>): Promise<unknown>;
  now(): string;
}

export interface Requeue extends Signing {
  ledger: Ledger;
  /** Where the two sides parted. */
  common: Snapshot;
  /** The chain that was taken, before this run has reissued anything on it. */
  taken: Snapshot;
  archived: Snapshot;
  /** The archived side's own entries, oldest first. */
  entries: readonly Head[];
  report: RequeueReport;
  /** Tasks that stay open, because some of their citations could not be carried over. */
  unfinishedTasks: Set<string>;
}

export const entriesFor = <Step extends RequeueStep>(
  { entries }: Requeue,
  step: Step,
): { head: Head; operation: RequeuedBy<Step> }[] =>
  entries
    .filter(({ entry }) => OPERATION_TYPES[entry.operation.type].requeue === step)
    .map((head) => ({ head, operation: head.entry.operation as RequeuedBy<Step> }));

/** Reports an entry, or a part of one, that was not reissued. */
export function leave({ report }: Requeue, { entry }: Head, reason: string, command: string): void {
  report.left.push({ sequence: entry.sequence, type: entry.type, reason, command });
}

/** The step that a view was, if its task can still take one. */
export async function openStep(state: LedgerState, { task }: Contract): Promise<Contract["task"]> {
  const record = task && (await state.get("tasks", task.taskId));
  return record && !record.closedBy ? task : undefined;
}
