import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Where keys and pins live: `AWBS_HOME`, or the platform's per-user state directory. */
export function homeDirectory(env: NodeJS.ProcessEnv): string {
  if (env.AWBS_HOME) return resolve(env.AWBS_HOME);
  const user = env.HOME ?? homedir();
  if (process.platform === "darwin") return join(user, "Library", "Application Support", "git-awbs");
  return join(env.XDG_STATE_HOME || join(user, ".local", "state"), "git-awbs");
}
