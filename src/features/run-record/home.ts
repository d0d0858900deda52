// A run's private home directory. It is kept with the run, so that an agent finds its conversation again.
import { dirname, join } from "node:path";
import type { Context } from "../../context/context.js";
import { takeBackLoans } from "../../sandbox/private-home.js";
import { removeInBackground } from "../../system/leavings.js";
import { newTrashDirectory, removeOwnTree } from "../../system/trash.js";
import { moveToTrash, sizeOnDisk } from "../../workspace/dismantle.js";

/** Holds the home and what lies beside it. It is in AWBS_HOME, which every sandbox hides. */
export const privateFilesOf = ({ home }: Context, runId: string): string => join(home, "homes", runId);

export const privateHomeOf = (context: Context, runId: string): string =>
  join(privateFilesOf(context, runId), "home");

/** Whether an agent's client has saved a conversation there. */
export const holdsConversation = (context: Context, runId: string): boolean =>
  sizeOnDisk(`${privateHomeOf(context, runId)}.conversations`) > 0;

export function removeHome(context: Context, runId: string): void {
  const files = privateFilesOf(context, runId);
  // The rest may be deleted in the background, but no login outlasts the command.
  takeBackLoans(privateHomeOf(context, runId));
  if (!removeInBackground(context.home, files)) removeOwnTree(files);
}

/** Moves the home, if it holds anything, into a new trash directory, and returns that. */
export async function trashHome(context: Context, runId: string): Promise<string | null> {
  const [files, home] = [privateFilesOf(context, runId), privateHomeOf(context, runId)];
  let trash: string | null = null;
  takeBackLoans(home);
  if (sizeOnDisk(files) > 0) {
    trash = newTrashDirectory(context.repo.localDirectory, runId.slice(0, 8));
    await moveToTrash(dirname(files), join(trash, ".awbs-homes"), runId);
  }
  removeHome(context, runId);
  return trash;
}
