// Which commit of the trusted history brought the work that landed on a branch. It is worked out from content, since
// a host may merge, squash or rebase, and it decides nothing about trust.
import { join } from "node:path";
import { getOrCreate } from "../../base/collections.js";
import { hasCode } from "../../base/errors.js";
import { splitNul } from "../../base/paths.js";
import { readRecordFile } from "../../format/record-file.js";
import type { BranchLanding, MergedWork } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { diffCommits } from "../../git/tree-walk.js";
import { changesetsNamedIn, TRAILER } from "../../ledger/branches.js";
import { warningsOf } from "../../ledger/commit-point.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { branchRef } from "../../ledger/ref-names.js";
import { replaceFile } from "../../system/files.js";

interface Landed extends BranchLanding {
  changesetId: string;
}

/** The upstream commit of each changeset that has been merged, by the changeset's id. */
export type Merges = ReadonlyMap<string, string>;

const fileOf = (repo: Repository): string => join(repo.localDirectory, "merged.json");

function remembered(repo: Repository): MergedWork | undefined {
  try {
    return readRecordFile("MergedWork", fileOf(repo), "");
  } catch (error) {
    if (hasCode(error, "E_CORRUPT", "E_FORMAT_TOO_NEW")) return undefined;
    throw error;
  }
}

/** Newest first. */
export async function branchLandings({ state }: Snapshot): Promise<Landed[]> {
  const receipts = (await state.all("changesets")).map(({ receipt }) => receipt);
  return receipts
    .sort((left, right) => right.sequence - left.sequence)
    .flatMap(({ branch, changesetId }) => (branch ? [{ ...branch, changesetId: changesetId! }] : []));
}

/** Only the commits that are new since the last call are searched. */
export async function findMerges(repo: Repository, snapshot: Snapshot): Promise<Merges> {
  const { head, state } = snapshot;
  if ((await state.file("policy")).follow === undefined) return new Map();
  const trusted = head.entry.trustedCommit;
  const last = remembered(repo);
  const holds =
    last && (await isHere(repo, last.searchedTo)) && (await repo.isAncestor(last.searchedTo, trusted));
  const merges = new Map(holds ? Object.entries(last.merges) : []);
  if (holds && last.searchedTo === trusted) return merges;
  const since = holds ? last.searchedTo : (await state.file("chain")).startCommit;
  const open = (await branchLandings(snapshot)).filter(({ changesetId }) => !merges.has(changesetId));
  if (open.length > 0) await search(repo, open, [trusted, `^${since}`], merges);
  const record: MergedWork = { searchedTo: trusted, merges: Object.fromEntries(merges) };
  // Reading must work on a full or read-only disk.
  await warningsOf(() => replaceFile(fileOf(repo), JSON.stringify(record)));
  return merges;
}

const isHere = async ({ objects }: Repository, commit: string): Promise<boolean> =>
  (await objects.sizeOf(commit)) !== undefined;

async function search(
  repo: Repository,
  open: readonly Landed[],
  range: string[],
  merges: Map<string, string>,
): Promise<void> {
  const ids = new Set(open.map(({ changesetId }) => changesetId));
  const log = await repo.git.run([
    "rev-list",
    "--reverse",
    "--no-commit-header",
    "--format=%H %B%x00",
    "--fixed-strings",
    `--grep=${TRAILER}`,
    ...range,
    "--",
  ]);
  for (const text of splitNul(log.stdout)) {
    for (const id of changesetsNamedIn(text))
      if (ids.has(id) && !merges.has(id)) merges.set(id, text.trim().split(" ")[0]!);
  }
  const steps = await stepsOf(repo, range);
  for (const landed of open) {
    if (merges.has(landed.changesetId) || !(await isHere(repo, landed.commit))) continue;
    const paths = (await diffCommits(repo.objects, landed.parent, landed.commit)).map(({ path }) => path);
    // A squash holds only the end of a branch, which may have changed this work again.
    const later = open.filter(({ name, changesetId }) => name === landed.name && merges.has(changesetId));
    const ends = [
      landed.commit,
      ...later.map(({ commit }) => commit),
      await repo.refs.read(branchRef(landed.name)),
    ];
    const found = await firstHolding(
      repo,
      steps.filter(({ touched }) => paths.some((path) => touched.has(path))),
      landed.commit,
      ends,
    );
    if (found) merges.set(landed.changesetId, found);
  }
}

interface Step {
  commit: string;
  touched: Set<string>;
}

/** The commits that the followed branch itself went through, oldest first, with the files that each changed. */
async function stepsOf({ git, objects }: Repository, range: string[]): Promise<Step[]> {
  const steps: Step[] = [];
  for (const line of await git.lines([
    "rev-list",
    "--first-parent",
    "--reverse",
    "--parents",
    ...range,
    "--",
  ])) {
    const [commit, parent] = line.split(" ") as [string, string?];
    const changes = parent ? await diffCommits(objects, parent, commit) : [];
    steps.push({ commit, touched: new Set(changes.map(({ path }) => path)) });
  }
  return steps;
}

async function firstHolding(
  repo: Repository,
  steps: readonly Step[],
  work: string,
  ends: readonly (string | null)[],
): Promise<string | undefined> {
  for (const { commit } of steps) {
    for (const end of new Set(ends)) {
      if (
        end &&
        (await isHere(repo, end)) &&
        (await repo.isAncestor(work, end)) &&
        (await holdsAllOf(repo, commit, end))
      )
        return commit;
    }
  }
  return undefined;
}

/** Whether merging `branch` into `commit` would change nothing. */
export async function holdsAllOf(repo: Repository, commit: string, branch: string): Promise<boolean> {
  const tree = await repo.objects.treeOf(commit);
  return repo.withScratchObjects(async ({ git }) => {
    const merged = await git.run(["merge-tree", "--write-tree", "--no-messages", commit, branch], {
      allow: [1, 128],
    });
    return merged.status === 0 && merged.stdout.toString().trim() === tree;
  });
}

export function changesetsByCommit(merges: Merges): Map<string, string[]> {
  const byCommit = new Map<string, string[]>();
  for (const [changesetId, commit] of merges) getOrCreate(byCommit, commit, () => []).push(changesetId);
  return byCommit;
}
