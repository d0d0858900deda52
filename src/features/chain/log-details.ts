// What the log says of an entry beyond its one line, and which entries a reader has asked for.
import { AwbsError } from "../../base/errors.js";
import { foldName } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { LogEntry, LogOptions, Policy } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import { receiptOf, type Head } from "../../ledger/entry.js";
import { OPERATION_TYPES } from "../../ledger/operation-types.js";
import { LedgerState } from "../../ledger/state.js";
import { resolveTaskId } from "../../ledger/tasks.js";
import type { OwnView } from "../view/own-view.js";

type Details = Pick<LogEntry, "taskId" | "goal" | "label" | "reason" | "settings">;

export async function entryDetails(repo: Repository, state: LedgerState, head: Head): Promise<Details> {
  const { operation } = head.entry;
  const receipt = receiptOf(head);
  const contract = receipt.viewId ? (await state.view(receipt.viewId))?.contract : undefined;
  const taskId = receipt.taskId ?? contract?.task?.taskId;
  const task = taskId && (await state.get("tasks", taskId));
  return {
    ...(taskId && { taskId }),
    ...(task && { goal: task.goal }),
    ...(contract?.label && { label: contract.label }),
    ...("reason" in operation && operation.reason && { reason: operation.reason }),
    ...(operation.type === "policy" && {
      settings: changedSettings(await policyBefore(repo, head), operation.policy),
    }),
  };
}

async function policyBefore(repo: Repository, head: Head): Promise<Policy> {
  const entries = entriesBackFrom(repo, head);
  await entries.next();
  const previous: Head = (await entries.next()).value;
  return new LedgerState(repo.objects, previous.tree).file("policy");
}

/** Each preset and each check counts as a setting of its own. */
function settingsOf({ presets, checks = {}, ...plain }: Policy): Map<string, string> {
  const named = (kind: string, group: object): [string, unknown][] =>
    Object.entries(group).map(([name, value]) => [`${kind} ${name}`, value]);
  const settings = [...Object.entries(plain), ...named("preset", presets), ...named("check", checks)];
  return new Map(settings.map(([name, value]) => [name, JSON.stringify(value)]));
}

function changedSettings(earlier: Policy, later: Policy): LogEntry["settings"] {
  const [before, after] = [settingsOf(earlier), settingsOf(later)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => ({ name, before: before.get(name) ?? null, after: after.get(name) ?? null }))
    .filter((setting) => setting.before !== setting.after);
}

export async function entryFilter(
  state: LedgerState,
  { task, type, text = "" }: LogOptions,
  own: OwnView | undefined,
): Promise<(entry: LogEntry) => boolean> {
  if (type !== undefined && !Object.hasOwn(OPERATION_TYPES, type)) {
    throw new AwbsError(
      "E_USAGE",
      `"${printable(type)}" is not a type of entry.`,
      `Give one of ${Object.keys(OPERATION_TYPES).join(", ")}.`,
    );
  }
  // A workspace is not told which other tasks exist.
  const taskId = task === undefined || own ? task?.toLowerCase() : await resolveTaskId(state, task);
  const words = foldName(text).match(/\S+/g) ?? [];
  return (entry) =>
    (taskId === undefined || !!entry.taskId?.startsWith(taskId)) &&
    (words.length === 0 || holds(entry, words));
}

function holds(entry: LogEntry, words: readonly string[]): boolean {
  const { summary, reason, label, goal, author, branch, commit, changesetId, viewId } = entry;
  const prose = [summary, reason, label, goal, author, branch];
  const paths = entry.changes.flatMap(({ path, from }) => [path, from]);
  const text = foldName([...prose, ...paths, ...(entry.settings ?? []).flatMap(Object.values)].join("\n"));
  const startsAnId = (word: string): boolean =>
    word.length >= 4 && [commit, changesetId, viewId].some((id) => id?.startsWith(word));
  return words.every((word) => text.includes(word) || startsAnId(word));
}
