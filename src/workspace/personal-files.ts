// What an agent's client keeps in a project for one user. Answering a dialog is enough to write such a file.
const PERSONAL =
  /(^|\/)(\.claude\/(settings\.local\.json|scheduled_tasks\.(json|lock)|agent-memory-local\/.+)|CLAUDE\.local\.md|\.gemini\/\.env)$/;

/** A new file of this kind is collected only if the view names it as a write path. */
export const isPersonalFile = (path: string): boolean => PERSONAL.test(path);

/** The directory in which Claude Code saves the user's answers, beside the project's own settings. */
export const PERSONAL_DIRECTORY = ".claude";
