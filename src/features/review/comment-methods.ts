import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable, tidyMessage } from "../../base/text.js";
import { saveComment } from "../../changeset/comments.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { repositoryPath } from "../../context/user-paths.js";
import type { ChangesetInspectResult, ReviewComment } from "../../format/types.js";
import { entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { locateContent } from "../view/locate-changeset.js";

export const commentOnChangeset = method({
  summary: "Leave a review comment for the agent's next round",
  options: "ChangesetCommentOptions",
  result: "ChangesetCommentResult",
  access: "controls",
  tool: { name: "changeset_comment", effect: "adds" },
  async run(context, { changesetId: prefix, message, path, line }) {
    const text = tidyMessage(message);
    if (!text) throw new AwbsError("E_USAGE", "The comment is empty.", "Give its text with -m.");
    if (line !== undefined && path === undefined)
      throw new AwbsError("E_USAGE", "--line names a line of a file.", "Give --path too.");
    const { report } = await locateContent(context, prefix);
    const { changesetId } = report;
    if (report.state === "applied") {
      throw new AwbsError(
        "E_VIEW_APPLIED",
        `Changeset ${shortId(changesetId)} has landed, so no agent would read the comment.`,
        hints.revert(changesetId),
      );
    }
    const comment: ReviewComment = {
      formatVersion: 1,
      changesetId,
      author: context.repo.user.name,
      time: context.now(),
      text,
      ...(path !== undefined && { path: await pathIn(context, report, path) }),
      ...(line !== undefined && { line }),
    };
    await saveComment(context.repo, comment);
    return { changesetId, comment };
  },
});

/** A comment may be about a file that the agent should have changed and did not. */
async function pathIn(
  context: Context,
  { changesetId, baseCommit, changes }: ChangesetInspectResult,
  typed: string,
): Promise<string> {
  const { objects } = context.repo;
  const path = repositoryPath(context, typed);
  const isChanged = changes.some((change) => change.path === path);
  if (isChanged || (path && (await entryAt(objects, await objects.treeOf(baseCommit), path)))) return path;
  throw new AwbsError(
    "E_NOT_FOUND",
    `"${printable(path || typed)}" is neither in the changeset nor in its base.`,
    hints.listChangedPaths(changesetId),
  );
}
