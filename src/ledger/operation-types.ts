// What each type of operation means to the log, the review page, the mirrors and a requeue. A type without a row does
// not compile. The page imports this file, so it must not reach Node's modules.
import { shortId } from "../base/ids.js";
import { count, firstLine } from "../base/text.js";
import type { BranchLanding, Contract, Operation } from "../format/types.js";

export type OperationOf<T extends Operation["type"]> = Extract<Operation, { type: T }>;

/** The operations that make a data commit. */
export type Landing = OperationOf<"apply" | "commit" | "adopt" | "revert">;

/** Where an operation landed, if that was a branch and not the trusted commit. */
export const branchOf = (operation: Operation): BranchLanding | undefined =>
  operation.type === "apply" ? operation.branch : undefined;

/** The views and changesets whose refs an operation may move. */
interface Mirrored {
  views?: (string | undefined)[];
  /** `keep` says that the changeset's commit stays under a closed ref, because not all of it is in the trusted commit. */
  changeset?: { id: string; keep: boolean };
}

interface OperationType<O extends Operation> {
  /** What the review page's filter calls entries of this type. */
  title: string;
  /** The line in `log`. A landing has none, because the subject of its commit is shown. */
  text: O extends Landing ? null : (operation: O) => string;
  mirrors: ((operation: O) => Mirrored) | null;
  /** The step of `sync --requeue` that carries it over from an archived fork. */
  requeue: string | null;
  movesTrustedCommit?: true;
}

const detail = (text: string | undefined): string => (text ? `: ${firstLine(text)}` : "");

const opensView = {
  text: ({ contract: { viewId, predecessor, label } }: { contract: Contract }) =>
    `Open view ${shortId(viewId)}${predecessor ? ` in place of ${shortId(predecessor)}` : ""}${detail(label)}`,
  mirrors: ({ contract }: { contract: Contract }) => ({ views: [contract.viewId, contract.predecessor] }),
  requeue: "views",
} as const;

const lands = { text: null, mirrors: null, requeue: "landings", movesTrustedCommit: true } as const;

export const OPERATION_TYPES = {
  genesis: {
    title: "Start of the chain",
    text: ({ predecessor, policy }) =>
      predecessor
        ? `Succeed chain ${shortId(predecessor.chainId)}`
        : `Start the chain on ${policy.protectedBranch}`,
    mirrors: null,
    requeue: null,
  },
  "view-create": { ...opensView, title: "Opened views" },
  "view-refresh": { ...opensView, title: "Refreshed views" },
  "view-grant": {
    title: "Grants",
    ...opensView,
    text: ({ contract: { viewId, predecessor, label } }) =>
      `Widen view ${shortId(predecessor!)} as ${shortId(viewId)}${detail(label)}`,
  },
  "view-revoke": {
    title: "Revoked views",
    text: ({ viewId, reason }) => `Revoke view ${shortId(viewId)}${detail(reason)}`,
    mirrors: ({ viewId }) => ({ views: [viewId] }),
    requeue: "revocations",
  },
  apply: {
    title: "Applied changesets",
    ...lands,
    mirrors: ({ viewId, changesetId: id, dropped, branch }) => ({
      views: [viewId],
      changeset: { id, keep: !!dropped || !!branch },
    }),
  },
  commit: { ...lands, title: "Commits" },
  adopt: { ...lands, title: "Adoptions" },
  revert: { ...lands, title: "Reverts" },
  upstream: {
    title: "Upstream",
    text: ({ source, commit, rewritten }) =>
      `Follow ${source} to ${shortId(commit)}${rewritten ? ", which rewrote its history" : ""}`,
    mirrors: null,
    requeue: null,
    movesTrustedCommit: true,
  },
  reject: {
    title: "Rejections",
    text: ({ changesetId, reason }) => `Reject changeset ${shortId(changesetId)}${detail(reason)}`,
    mirrors: ({ changesetId: id }) => ({ changeset: { id, keep: true } }),
    requeue: "rejections",
  },
  policy: { title: "Policy changes", text: () => "Change the policy", mirrors: null, requeue: "policy" },
  rebuild: { title: "Rebuilds", text: () => "Rebuild the directory", mirrors: null, requeue: null },
  summary: {
    title: "Summaries",
    text: ({ summaries }) =>
      `Describe ${summaries.length === 1 ? summaries[0]!.path : count(summaries.length, "path")}`,
    mirrors: null,
    requeue: "summaries",
  },
  "task-open": {
    title: "Opened tasks",
    text: ({ taskId, goal }) => `Open task ${shortId(taskId)}${detail(goal)}`,
    mirrors: null,
    requeue: "tasks",
  },
  "task-cite": {
    title: "Citations",
    text: ({ taskId, citations }) => `Cite ${count(citations.length, "path")} in task ${shortId(taskId)}`,
    mirrors: null,
    requeue: "citations",
  },
  "task-close": {
    title: "Closed tasks",
    text: ({ taskId, note }) => `Close task ${shortId(taskId)}${detail(note)}`,
    mirrors: null,
    requeue: "closings",
  },
  "key-add": {
    title: "Added keys",
    text: ({ publicKey, label }) => `Add key ${shortId(publicKey)}${detail(label)}`,
    mirrors: null,
    requeue: "keys",
  },
  "key-rotate": {
    title: "Rotated keys",
    text: ({ publicKey }) => `Rotate to key ${shortId(publicKey)}`,
    mirrors: null,
    requeue: "keys",
  },
  "key-revoke": {
    title: "Revoked keys",
    text: ({ publicKey }) => `Revoke key ${shortId(publicKey)}`,
    mirrors: null,
    requeue: "keys",
  },
} as const satisfies { [T in Operation["type"]]: OperationType<OperationOf<T>> };

type Table = typeof OPERATION_TYPES;

export type RequeueStep = NonNullable<Table[keyof Table]["requeue"]>;

/** The operations that a step of a requeue carries over. */
export type RequeuedBy<Step extends RequeueStep> = OperationOf<
  { [T in keyof Table]: Table[T]["requeue"] extends Step ? T : never }[keyof Table]
>;

export const logText = (operation: Exclude<Operation, Landing>): string =>
  OPERATION_TYPES[operation.type].text(operation as never);

export const mirroredBy = (operation: Operation): Mirrored =>
  OPERATION_TYPES[operation.type].mirrors?.(operation as never) ?? {};

export const movesTrustedCommit = (operation: Operation): boolean =>
  "movesTrustedCommit" in OPERATION_TYPES[operation.type] && !branchOf(operation);
