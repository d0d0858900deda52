// What an agent's client keeps in a project for one user. Answering a dialog is enough to write such a file.
import type { Stats } from "node:fs";

const PERSONAL =
  /(^|\/)(\.claude\/(settings\.local\.json|scheduled_tasks\.(json|lock)|agent-memory-local\/.+)|CLAUDE\.local\.md|\.gemini\/\.env)$/;

/** A new file of this kind is collected only if the view names it as a write path. */
export const isPersonalFile = (path: string): boolean => PERSONAL.test(path);

/** The directory in which Claude Code saves the user's answers, beside the project's own settings. */
export const PERSONAL_DIRECTORY = ".claude";

const MASKED =
  /(^|\/)\.(bash_profile|bashrc|z?profile|zshrc|gitconfig|gitmodules|ripgreprc|idea|vscode|mcp\.json|codex|agents|claude(\/[^/]+)?)$/;

/**
 * A client's own sandbox keeps a command from making these files by mounting over their names. That leaves an empty,
 * read-only file at each while the command runs, and for good if the client is killed.
 */
export const isMountPoint = (path: string, stats: Stats): boolean =>
  stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0 && MASKED.test(path);
