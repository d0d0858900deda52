import { mapInChunks } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { notFound } from "../../base/ids.js";
import { isWithin } from "../../base/paths.js";
import { shortened, firstLine } from "../../base/text.js";
import { method } from "../../context/method.js";
import { repositoryPath } from "../../context/user-paths.js";
import type { LogEntry } from "../../format/types.js";
import { nameIn } from "../../git/commit.js";
import type { Objects } from "../../git/objects.js";
import { nameBefore } from "../../git/renames.js";
import type { Repository } from "../../git/repository.js";
import { sameEntry } from "../../git/tree.js";
import { diffCommits, entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import { isLanding, landedCommit, readEntry, receiptOf, type Head } from "../../ledger/entry.js";
import { logText } from "../../ledger/operation-types.js";
import type { LedgerState } from "../../ledger/state.js";
import { describeChanges } from "../../rules/changes.js";
import { findMerges, type Merges } from "../follow/merged.js";
import { ownView, type OwnView } from "../view/own-view.js";
import { entryDetails, entryFilter } from "./log-details.js";

const DEFAULT_LIMIT = 50;

/** The ledger's entries, newest first. With a path, only those that changed it. */
export const log = method({
  summary: "List the ledger's entries, newest first",
  options: "LogOptions",
  result: "LogResult",
  access: "view",
  tool: {
    name: "log",
    effect: "reads",
    advice: "With a path, only those that changed it.",
    brief: { limit: 20, entry: briefEntry },
  },
  async run(context, options) {
    const { repo, ledger } = context;
    const { limit = DEFAULT_LIMIT, before = Infinity } = options;
    if (options.follow && options.path === undefined)
      throw new AwbsError("E_USAGE", "--follow follows the renames of a path.", hints.givePathToFollow());
    let path = options.path === undefined ? undefined : repositoryPath(context, options.path);
    const [snapshot, own] = await Promise.all([ledger.read(), ownView(context)]);
    const { head } = snapshot;
    const merges = await findMerges(repo, snapshot);
    const entries: LogEntry[] = [];
    let earlierChain: string | undefined;
    const newest = options.chain === undefined ? head : await headOfChain(repo, head, options.chain);
    const { state } = ledger.at(newest);
    const isWanted = await entryFilter(state, options, own);
    for await (const candidate of entriesBackFrom(repo, newest)) {
      const { sequence, operation } = candidate.entry;
      if (operation.type === "genesis") earlierChain = operation.predecessor?.chainId;
      const concerned = path === undefined || (await changesPath(repo.objects, candidate, path));
      if (options.follow) path = await earlierName(repo, candidate, path!, concerned, own);
      if (sequence >= before || !concerned || own?.includes(receiptOf(candidate).viewId) === false) continue;
      if (options.type !== undefined && operation.type !== options.type) continue;
      const entry = await logEntry(repo, state, merges, candidate);
      if (own) entry.changes = entry.changes.filter(({ path }) => own.shows(path));
      if (!isWanted(entry)) continue;
      if (entries.length === limit) return { entries, nextBefore: entries.at(-1)!.sequence };
      entries.push(entry);
    }
    return { entries, nextBefore: null, ...(earlierChain && { earlierChain }) };
  },
});

async function changesPath(objects: Objects, { entry }: Head, path: string): Promise<boolean> {
  const { operation, parentTrustedCommit, trustedCommit } = entry;
  if (operation.type !== "upstream")
    return isLanding(operation) && operation.changes.some((change) => isWithin(change.path, path));
  const [before, after] = await mapInChunks([parentTrustedCommit!, trustedCommit], async (commit) =>
    entryAt(objects, await objects.treeOf(commit), path),
  );
  return !sameEntry(before, after);
}

/** The name of `path` before an entry. A workspace is not led to a name outside its view. */
async function earlierName(
  { objects }: Repository,
  { entry }: Head,
  path: string,
  isChanged: boolean,
  own: OwnView | undefined,
): Promise<string> {
  const { operation, parentTrustedCommit: parent, trustedCommit } = entry;
  if (!parent || parent === trustedCommit || (isLanding(operation) && !isChanged)) return path;
  const earlier = await nameBefore(objects, await diffCommits(objects, parent, trustedCommit), path);
  return own?.shows(earlier) === false ? path : earlier;
}

function briefEntry({ sequence, time, type, summary, commit, changes }: LogEntry): object {
  return {
    sequence,
    time,
    type,
    summary: shortened(summary, 100),
    ...(commit && { commit, files: changes.length }),
  };
}

/** The last entry of the chain whose id starts with `prefix`, among `head`'s own and those that it succeeded. */
async function headOfChain(repo: Repository, head: Head, prefix: string): Promise<Head> {
  if (head.chainId.startsWith(prefix.toLowerCase())) return head;
  for await (const { entry } of entriesBackFrom(repo, head)) {
    const predecessor = entry.operation.type === "genesis" && entry.operation.predecessor;
    if (predecessor) return headOfChain(repo, await readEntry(repo.objects, predecessor.commit), prefix);
  }
  throw notFound("earlier chain", prefix, hints.list("earlierChains"));
}

async function logEntry(repo: Repository, state: LedgerState, merges: Merges, head: Head): Promise<LogEntry> {
  const { operation, signer } = head.entry;
  const { objects } = repo;
  const whole = receiptOf(head);
  const { parentTrustedCommit: parent, trustedCommit, branch, ...receipt } = whole;
  const commit = landedCommit(whole);
  const common = { ...receipt, ...(await entryDetails(repo, state, head)), signer, commit };
  if (operation.type === "upstream") {
    const changes = describeChanges(await diffCommits(objects, parent!, trustedCommit));
    const brought = new Set(
      merges.size > 0 ? await repo.git.lines(["rev-list", trustedCommit, `^${parent!}`, "--"]) : [],
    );
    const merged = [...merges].flatMap(([changesetId, oid]) =>
      brought.has(oid) ? [{ changesetId, commit: oid }] : [],
    );
    return { ...common, summary: logText(operation), changes, merged };
  }
  if (!isLanding(operation)) return { ...common, summary: logText(operation), changes: [] };
  // A clone need not have the branch that the work landed on.
  const stored =
    branch && (await objects.sizeOf(commit!)) === undefined ? undefined : await objects.commit(commit!);
  return {
    ...common,
    summary: stored ? firstLine(stored.message) : "A commit that this clone lacks",
    ...(stored && { author: nameIn(stored.author) }),
    ...(branch && { branch: branch.name, upstreamCommit: merges.get(operation.changesetId) }),
    changes: describeChanges(operation.changes),
    ...(operation.checks && { checks: operation.checks.map(({ name }) => name) }),
    ...(operation.skippedChecks && { skippedChecks: operation.skippedChecks }),
  };
}
