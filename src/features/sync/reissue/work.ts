// What the parts of a requeue share.
import type { OperationName, ParamsOf } from "../../../authority/operations/index.js";
import { shellWord } from "../../../base/text.js";
import type { Contract, Operation, RequeueReport } from "../../../format/types.js";
import type { Head, OperationOf } from "../../../ledger/entry.js";
import type { Ledger, Snapshot } from "../../../ledger/ledger.js";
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
}

export const entriesOfType = <T extends Operation["type"]>(
  { entries }: Requeue,
  ...types: T[]
): { head: Head; operation: OperationOf<T> }[] =>
  entries
    .filter(({ entry }) => types.includes(entry.type as T))
    .map((head) => ({ head, operation: head.entry.operation as OperationOf<T> }));

/** Reports an entry, or a part of one, that was not reissued. */
export function leave({ report }: Requeue, { entry }: Head, reason: string, command: string): void {
  report.left.push({ sequence: entry.sequence, type: entry.type, reason, command });
}

/** The start of a command whose paths are relative to the top, wherever it is run. */
export const awbsAtTop = ({ ledger }: Requeue): string => `git -C ${shellWord(ledger.repo.top)} awbs`;

/** The step that a view was, if its task can still take one. */
export async function openStep(state: LedgerState, { task }: Contract): Promise<Contract["task"]> {
  const record = task && (await state.get("tasks", task.taskId));
  return record && !record.closedBy ? task : undefined;
}
