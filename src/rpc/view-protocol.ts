// How a command in the sandbox reaches its view. One call and one reply, each a JSON object.
import type { ErrorReport } from "../format/types.js";

/** The directory in the sandbox. The variable names it where nothing can be mounted there, as on macOS. */
export const VIEW_DIRECTORY = "/run/awbs/view";
export const VIEW_DIRECTORY_VARIABLE = "AWBS_VIEW_DIRECTORY";

export const SOCKET = "socket";
/**
 * Codex's own sandbox lets no socket connect, so a call can also be a line in this named pipe. Its reply is then the
 * file that its `id` names. Longer lines from two callers could mingle.
 */
export const PIPE = "calls";
export const MOST_PIPED_BYTES = 4096;

export interface ViewCall {
  id: string;
  method: string;
  /** The caller's directory, as it is named in the sandbox. */
  directory: string;
  options: unknown;
}

export type ViewReply = { result: object } | { error: ErrorReport };
