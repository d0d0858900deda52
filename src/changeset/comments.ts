// Review comments. Each is a commit under a ref of its own, so two clones' comments never conflict.
import { mapInChunks } from "../base/collections.js";
import { AwbsError, catching } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import type { ReviewComment } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { encodeCommit, ownCommit } from "../git/commit.js";
import type { Objects } from "../git/objects.js";
import { storeObjects } from "../git/pack.js";
import type { Repository } from "../git/repository.js";
import type { WriteSession } from "../git/write-lock.js";
import { CLOSED_REFS, COMMENT_REFS, PENDING_REFS } from "../ledger/ref-names.js";

const MOST_COMMENTS = 1000;

export const commentRefs = (repo: Repository, changesetId = ""): Promise<Map<string, string>> =>
  repo.refs.list(COMMENT_REFS + changesetId);

/** The id of the changeset that a comment's ref belongs to; undefined for any other ref. */
export const changesetOfComment = (ref: string): string | undefined =>
  ref.startsWith(COMMENT_REFS)
    ? /^([0-9a-f]{64})\/[0-9a-f]+$/.exec(ref.slice(COMMENT_REFS.length))?.[1]
    : undefined;

/** Undefined unless `commit` is a comment on that changeset. A remote may hold anything under such a ref. */
export async function readComment(
  objects: Objects,
  ref: string,
  commit: string,
): Promise<ReviewComment | undefined> {
  const damaged = (problem: string): AwbsError => new AwbsError("E_CORRUPT", problem, "");
  const comment = await catching(
    objects.commit(commit).then(({ message }) => parseRecord("ReviewComment", message, damaged)),
    "E_CORRUPT",
    "E_LIMIT",
  );
  return comment instanceof AwbsError || comment.changesetId !== changesetOfComment(ref)
    ? undefined
    : comment;
}

/** Oldest first. */
export async function commentsOn(repo: Repository, changesetId: string): Promise<ReviewComment[]> {
  const refs = [...(await commentRefs(repo, changesetId))];
  const comments = await mapInChunks(refs, ([ref, commit]) => readComment(repo.objects, ref, commit));
  return comments
    .filter((comment) => comment !== undefined)
    .sort((left, right) => Date.parse(left.time) - Date.parse(right.time));
}

export async function saveComment(repo: Repository, comment: ReviewComment): Promise<void> {
  if ((await commentRefs(repo, comment.changesetId)).size >= MOST_COMMENTS)
    throw limitError(
      "The number of comments on a changeset",
      MOST_COMMENTS,
      "Say the rest in the reason of a rejection.",
    );
  const batch = repo.objects.batch();
  const tree = batch.add("tree", Buffer.alloc(0));
  const commit = batch.add(
    "commit",
    encodeCommit(ownCommit(tree, [], `${JSON.stringify(comment)}\n`, comment.time)),
  );
  const ref = `${COMMENT_REFS}${comment.changesetId}/${commit}`;
  await storeObjects(repo, batch);
  await repo.writeLock.hold(async (session) => {
    await repo.refs.update(session, [{ ref, from: await repo.refs.read(ref), to: commit }]);
    repo.refs.makeDurable(ref);
  });
}

/** Deletes the comments on changesets that this clone no longer keeps. */
export async function forgetOrphanComments(repo: Repository, session: WriteSession): Promise<void> {
  const refs = await repo.refs.list(COMMENT_REFS, PENDING_REFS, CLOSED_REFS);
  const isOrphan = (id: string | undefined): boolean =>
    !!id && !refs.has(PENDING_REFS + id) && !refs.has(CLOSED_REFS + id);
  const orphans = [...refs].filter(([ref]) => isOrphan(changesetOfComment(ref)));
  await repo.refs.update(
    session,
    orphans.map(([ref, from]) => ({ ref, from, to: null })),
  );
}
