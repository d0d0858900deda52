// The commit that lands on a branch is the user's own, so their Git makes it, with their identity and their signature.
import type { Candidate } from "../../authority/rehearsal.js";
import { lendTerminal } from "../../base/progress.js";
import { tidyMessage } from "../../base/text.js";
import { OWN_IDENTITY } from "../../git/commit.js";
import type { Repository } from "../../git/repository.js";
import { TRAILER } from "../../ledger/branches.js";

const ENDS_IN_TRAILERS = /\n\n(?:[\w-]+: .*\n?)+$/;

/** An agent may have written the message, so it must not be able to name another changeset there. */
function withTrailer(message: string, changesetId: string): string {
  const lines = message.split("\n").filter((line) => !line.includes(`${TRAILER}:`));
  const text = tidyMessage(lines.join("\n")) || "Land an agent's work";
  return `${text}${ENDS_IN_TRAILERS.test(text) ? "\n" : "\n\n"}${TRAILER}: ${changesetId}\n`;
}

/** Where the user has told Git no name or address, Git would refuse, or guess from the machine. */
function identityOf({ user, env, config }: Repository): NodeJS.ProcessEnv {
  const committer = (part: "name" | "email"): string | undefined =>
    env[`GIT_COMMITTER_${part.toUpperCase()}`] ||
    config.get(`committer.${part}`) ||
    config.get(`user.${part}`);
  const email = user.email === OWN_IDENTITY.email ? env.EMAIL || user.email : user.email;
  return {
    GIT_AUTHOR_NAME: user.name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: committer("name") ?? user.name,
    GIT_COMMITTER_EMAIL: committer("email") ?? email,
  };
}

/** The candidate's tree must be stored. */
export async function commitAsUser(
  repo: Repository,
  { tree, parent, message, operation }: Candidate,
): Promise<string> {
  // Unlike `git commit`, `commit-tree` does not read commit.gpgSign.
  const signs = repo.config.isOn("commit.gpgsign");
  const takeTerminalBack = signs ? lendTerminal(repo.onProgress, "Signing the commit") : undefined;
  try {
    return await repo.git.text(["commit-tree", ...(signs ? ["--gpg-sign"] : []), "-p", parent, tree], {
      input: withTrailer(message, operation.changesetId),
      cwd: repo.workTree ?? repo.top,
      env: { ...identityOf(repo), GIT_DIR: repo.gitDir },
      config: ["i18n.commitEncoding=UTF-8"],
    });
  } finally {
    takeTerminalBack?.();
  }
}
