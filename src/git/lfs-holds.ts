// `git lfs prune` deletes all content that none of the user's refs leads to, and may run at any time. So what we still
// need has a second name in a directory of ours, from which it is put back.
import { constants, copyFileSync, linkSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasCode } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { ifPresent, listDirectory, lstat, makeDirectory, remove } from "../system/files.js";
import { ifAllowed, isRefusal } from "../system/trash.js";
import { hasLfs, keepLfs, lfsObjectPath, lfsObjectsIn, lfsStore } from "./lfs.js";
import type { Repository } from "./repository.js";

/** Each shelf has a directory for each holder. */
const SHELVES = {
  /** By the id of a changeset that has a ref. */
  changesets: "lfs",
  /** By the hash of a branch's name, while it waits to move to what has landed. */
  waiting: "lfs-waiting",
  /** By the minute in which it was stored or landed. A prune that began earlier may delete it later. */
  recent: "lfs-recent",
};
type Shelf = keyof typeof SHELVES;

const RECENT_MINUTES = 10;

const thisMinute = (): number => Math.floor(Date.now() / 60_000);

const shelfOf = (repo: Repository, shelf: Shelf): string => join(repo.localDirectory, SHELVES[shelf]);

const holdsOn = (repo: Repository, ...shelves: Shelf[]): string[] =>
  shelves.flatMap((shelf) =>
    listDirectory(shelfOf(repo, shelf)).map((name) => join(shelfOf(repo, shelf), name)),
  );

const allHolds = (repo: Repository): string[] => holdsOn(repo, "recent", "waiting", "changesets");

/** A second name costs no space. Only a store on another file system needs a copy. False if `from` is not there. */
function duplicate(from: string, to: string): boolean {
  if (!lstat(from)) return false;
  makeDirectory(dirname(to));
  try {
    linkSync(from, to);
    return true;
  } catch (error) {
    return (
      hasCode(error, "EEXIST") ||
      !!ifPresent(() => (copyFileSync(from, to, constants.COPYFILE_FICLONE), true))
    );
  }
}

/** Returns the contents that are nowhere. */
const hold = (repo: Repository, directory: string, contents: readonly string[]): string[] =>
  contents.filter((content) => {
    const take = (from: string): boolean => duplicate(from, join(directory, content));
    return !take(lfsObjectPath(repo, content)) && !allHolds(repo).some((other) => take(join(other, content)));
  });

/** Returns whether anything had to be put back. */
async function restore(repo: Repository, directories: readonly string[]): Promise<boolean> {
  let restored = false;
  for (const directory of directories) {
    for (const content of listDirectory(directory).filter((name) => !hasLfs(repo, name))) {
      await repo.withScratch(
        async (draft) => duplicate(join(directory, content), draft) && keepLfs(repo, content, draft),
      );
      restored = true;
    }
  }
  return restored;
}

/** For content that is on its way to a ref. Returns the contents that it could not hold. */
export const holdForAWhile = (repo: Repository, contents: readonly string[]): readonly string[] =>
  ifAllowed(() => hold(repo, join(shelfOf(repo, "recent"), `${thisMinute()}`), contents)) ?? contents;

export const holdLfsContent = (repo: Repository, changesetId: string, contents: readonly string[]): void =>
  void hold(repo, join(shelfOf(repo, "changesets"), changesetId), contents);

export const restoreLfsContent = (repo: Repository, changesetId: string): Promise<boolean> =>
  restore(repo, [join(shelfOf(repo, "changesets"), changesetId)]);

/** Lets go of the content of each changeset that `isKept` denies. */
export async function releaseLfsContent(
  repo: Repository,
  isKept: (changesetId: string) => Promise<boolean>,
): Promise<void> {
  const shelf = shelfOf(repo, "changesets");
  for (const id of listDirectory(shelf)) if (!(await isKept(id))) remove(join(shelf, id));
}

/** What has landed is on none of the user's refs while `branch` waits to move to `landed`. Null ends the wait. */
export async function holdWaitingContent(
  repo: Repository,
  branch: string,
  landed: string | null,
): Promise<void> {
  const directory = join(shelfOf(repo, "waiting"), sha256(branch));
  if (!landed) {
    holdForAWhile(repo, listDirectory(directory));
    remove(directory);
    return restoreLandedContent(repo);
  }
  if (!lstat(lfsStore(repo))) return;
  const waiting = await lfsObjectsIn(repo, [landed], [branch]);
  hold(
    repo,
    directory,
    waiting.map(({ oid }) => oid),
  );
}

/** Puts back what has been pruned of the landings. Views, checkouts and transfers all need it. */
export async function restoreLandedContent(repo: Repository): Promise<void> {
  try {
    await restore(repo, holdsOn(repo, "waiting", "recent"));
    const shelf = shelfOf(repo, "recent");
    for (const minute of listDirectory(shelf))
      if (Math.abs(thisMinute() - Number(minute)) > RECENT_MINUTES) remove(join(shelf, minute));
  } catch (error) {
    // Someone who may only read the repository can still use it.
    if (!isRefusal(error)) throw error;
  }
}

/** For work that has failed, perhaps because of a prune. Returns whether anything had to be put back. */
export const recoverLfsContent = (repo: Repository): Promise<boolean> => restore(repo, allHolds(repo));
