import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import type { Policy } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { defineOperation } from "../plan.js";

export const upstreamRewritten = (source: string, trusted: string): AwbsError =>
  new AwbsError(
    "E_UPSTREAM_REWRITTEN",
    `${printable(source)} does not hold the trusted commit ${shortId(trusted)}: its history was rewritten, or that commit never reached it. The trusted commit stays where it is.`,
    hints.acceptRewrite(),
  );

/** Where the trusted commit follows a host, only the host moves it. */
export function requireOwnBranch({ follow, protectedBranch }: Policy): void {
  if (follow === undefined) return;
  throw new AwbsError(
    "E_FOLLOWING",
    `Branch ${printable(protectedBranch)} follows ${printable(follow)}, so nothing lands on it here: it moves when the host merges a pull request.`,
    "Commit on a branch, with `git switch -c NAME` and `git commit`, then push it. An agent's work goes to a branch by itself.",
  );
}

const upstream = defineOperation({
  schema: "UpstreamRequest",
  movesCheckout: true,
  async plan({ repo, state, trusted }, { commit, source, rewritten }) {
    if ((await state.file("policy")).follow !== source)
      throw new AwbsError(
        "E_CONFLICT",
        `The policy does not follow ${printable(source)}.`,
        "Run the command again.",
      );
    if (commit === trusted) return {};
    const isForward = await repo.isAncestor(trusted, commit);
    if (!isForward && !rewritten) {
      // Another clone, or another process, has recorded a later commit.
      if (await repo.isAncestor(commit, trusted)) return {};
      throw upstreamRewritten(source, trusted);
    }
    return {
      operation: { type: "upstream", commit, source, ...(!isForward && { rewritten }) },
      existing: commit,
    };
  },
});

export const operations = { upstream };
