// What the agent said in its own commits, as the default message of its changeset. It is untrusted text.
import type { WorkspaceRecord } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { withOwnHistory } from "./agent-git.js";

const MOST_COMMITS = 100;
const MOST_CHARACTERS = 65_536;

/** The messages of the commits on the current branch that have not landed, oldest first. */
export function ownMessages(
  repo: Repository,
  record: WorkspaceRecord,
  baseCommit: string,
): Promise<string | undefined> {
  return withOwnHistory(repo, record, baseCommit, async ({ head, view, ask }) => {
    const listing = [
      "--no-merges",
      "--topo-order",
      "--reverse",
      `--max-count=${MOST_COMMITS}`,
      "--format=%B%x00",
    ];
    const output = await ask(
      "rev-list",
      "--no-commit-header",
      "--encoding=UTF-8",
      ...listing,
      head,
      `^${view}`,
    );
    const messages = (output?.toString("utf8", 0, 4 * MOST_CHARACTERS) ?? "")
      .split("\0")
      .map((text) => text.trim());
    return [...new Set(messages)].filter(Boolean).join("\n\n").slice(0, MOST_CHARACTERS) || undefined;
  });
}
