// How an entry is stored as a commit.
import { canonicalJson, sha256 } from "../base/hash.js";
import { LEDGER_VERSION, type Entry, type Operation, type Receipt } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { encodeCommit, ownCommit } from "../git/commit.js";
import type { Objects } from "../git/objects.js";
import { invalidLedger } from "./errors.js";
import { branchOf, type Landing } from "./operation-types.js";

/** An entry, and where it is stored. */
export interface Head {
  commit: string;
  /** The state. */
  tree: string;
  entry: Entry;
  hash: string;
  chainId: string;
}

export const isLanding = (operation: Operation): operation is Landing => "changes" in operation;

/** The previous entry, or the head of the chain that a genesis succeeds. */
export const stateParent = (entry: Entry, previous: Head | undefined): string | undefined =>
  entry.operation.type === "genesis" ? entry.operation.predecessor?.commit : previous?.commit;

/** An entry's canonical JSON before and after its operation, which can take many megabytes and is encoded once. */
export function aroundOperation(entry: Omit<Entry, "operation">): [before: string, after: string] {
  const envelope = canonicalJson({ ...entry, operation: null });
  const at = envelope.indexOf('"operation":null') + '"operation":'.length;
  return [envelope.slice(0, at), envelope.slice(at + "null".length)];
}

/**
 * The text that is signed. The `awbs-entry` header sets it apart from a data commit, whose message and tree an
 * agent chooses but whose headers it does not.
 */
export function unsignedEntryCommit(
  { entry, hash, tree }: Omit<Head, "commit" | "chainId">,
  json: string,
  previous: Head | undefined,
): string {
  const moved = entry.trustedCommit !== entry.parentTrustedCommit;
  const parents = [stateParent(entry, previous), moved ? entry.trustedCommit : undefined].filter(
    (oid) => oid !== undefined,
  );
  const message = `awbs entry ${entry.sequence}: ${entry.type}\n\n${json}\n`;
  return encodeCommit(ownCommit(tree, parents, message, entry.time), [`awbs-entry ${hash}`]);
}

/** From this length on, an entry's operation is worth leaving unparsed. */
const LARGE_ENTRY = 65_536;

/** For an entry that has been verified, and so is canonical. Most commands never look at the head's operation. */
function withLazyOperation(json: string): Entry | undefined {
  const [start, end] = [json.indexOf(',"operation":'), json.lastIndexOf(',"operationHash":')];
  if (start < 0 || end < start) return undefined;
  const rest = JSON.parse(json.slice(0, start) + json.slice(end)) as Omit<Entry, "operation">;
  if (rest.formatVersion > LEDGER_VERSION) return undefined;
  let operation: Operation | undefined;
  return {
    ...rest,
    get operation() {
      return (operation ??= (JSON.parse(json) as Entry).operation);
    },
  };
}

/** Reads the entry in a commit without judging it. `verifiedHash` names an entry that has been judged before. */
export function parseEntryCommit(commit: string, text: string, verifiedHash?: string): Head {
  const json = text.slice(text.lastIndexOf("\n", text.length - 2) + 1, -1);
  const hash = sha256(json);
  const entry =
    (hash === verifiedHash && json.length > LARGE_ENTRY && withLazyOperation(json)) ||
    parseRecord("Entry", json, (problem) => invalidLedger(`commit ${commit} holds no entry (${problem})`));
  return {
    commit,
    tree: text.slice("tree ".length, text.indexOf("\n")),
    entry,
    hash,
    chainId: entry.chainId ?? hash,
  };
}

export async function readEntry(objects: Objects, commit: string, verifiedHash?: string): Promise<Head> {
  return parseEntryCommit(commit, await objects.text(commit, "commit"), verifiedHash);
}

export function receiptOf({ entry, hash }: Pick<Head, "entry" | "hash">): Receipt {
  const { sequence, type, time, parentTrustedCommit, trustedCommit, operation } = entry;
  const viewId =
    "contract" in operation
      ? operation.contract.viewId
      : "viewId" in operation
        ? operation.viewId
        : undefined;
  const branch = branchOf(operation);
  return {
    sequence,
    entryHash: hash,
    type,
    time,
    parentTrustedCommit,
    trustedCommit,
    ...(viewId && { viewId }),
    ...("changesetId" in operation && { changesetId: operation.changesetId }),
    ...("taskId" in operation && { taskId: operation.taskId }),
    ...(branch && { branch }),
  };
}

type Landed = Pick<Receipt, "parentTrustedCommit" | "trustedCommit" | "branch">;

/** The commit that an entry landed, if it landed one. A clone need not have one that is on a branch. */
export const landedCommit = ({ parentTrustedCommit: parent, trustedCommit, branch }: Landed): string | null =>
  branch?.commit ?? (parent === null || parent === trustedCommit ? null : trustedCommit);

/** The commit that it landed on. */
export const landedOn = ({ parentTrustedCommit, branch }: Landed): string =>
  branch?.parent ?? parentTrustedCommit!;
