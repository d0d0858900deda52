import { AwbsError } from "../../base/errors.js";
import { commentsOn } from "../../changeset/comments.js";
import { requireOutsideWorkspace } from "../../context/access.js";
import type { Context } from "../../context/context.js";
import type { ChangesetFilesOptions, ReviewComment } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { diffTrees } from "../../git/tree-walk.js";
import { landingRange } from "../prospects/landing.js";
import { isolatedTrees } from "../view/disclosure.js";
import { locateContent, type Range } from "../view/locate-changeset.js";
import { ownView } from "../view/own-view.js";

/** The two trees that a diff of the changeset compares. */
export async function sidesOf(
  context: Context,
  { changesetId, other, landing }: ChangesetFilesOptions,
): Promise<{ changesetId: string; range: Range }> {
  const { report, range } = await locateContent(context, changesetId);
  const sides = async (): Promise<Range> => {
    if (!landing)
      return other === undefined
        ? range
        : betweenAttempts(context.repo, range, (await locateContent(context, other)).range);
    requireOutsideWorkspace(context);
    if (other === undefined) return landingRange(context, report);
    throw new AwbsError("E_USAGE", "--landing takes one changeset.", "Leave out the other.");
  };
  return { changesetId: report.changesetId, range: await sides() };
}

/** An agent is not shown a comment on a file outside its view. */
export async function commentsFor(context: Context, changesetId: string): Promise<ReviewComment[]> {
  const [comments, own] = await Promise.all([commentsOn(context.repo, changesetId), ownView(context)]);
  return comments.filter(({ path }) => !own || path === undefined || own.shows(path));
}

/**
 * Two trees that differ as the attempts do. Each holds only the files that either attempt changed, so that what
 * landed between their bases does not show.
 */
async function betweenAttempts(repo: Repository, first: Range, second: Range): Promise<Range> {
  const [left, right] = await Promise.all([
    diffTrees(repo.objects, ...first),
    diffTrees(repo.objects, ...second),
  ]);
  const changes = new Map(
    left.map(({ path, before, after }) => [path, { path, before: after, after: before }]),
  );
  for (const { path, before, after } of right)
    changes.set(path, { path, before: changes.has(path) ? changes.get(path)!.before : before, after });
  return isolatedTrees(repo, [...changes.values()]);
}
