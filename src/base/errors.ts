/** Every error code, with what it means. Codes are stable; messages are not. */
export const ERROR_CODES = {
  E_USAGE: "An option or argument is wrong.",
  E_LIMIT: "The input is past a stated limit.",
  E_NOT_FOUND: "No such path, view, changeset, entry or commit.",
  E_AMBIGUOUS_ID: "A shortened id matches more than one thing.",
  E_NOT_A_REPOSITORY: "The directory is not in a Git repository.",
  E_NOT_INITIALIZED: "The repository has no ledger.",
  E_EARLIER_CHAIN: "The repository shows traces of another chain, so a new one is not started.",
  E_UNKNOWN_CHAIN: "This clone is not pinned to the chain that it holds.",
  E_LEDGER_INVALID: "An entry, a link, a signature or the state does not verify.",
  E_LEDGER_REWOUND: "The ledger does not descend from the last verified entry.",
  E_FORMAT_TOO_NEW: "The data was written by a newer git-awbs.",
  E_CORRUPT: "An object or a local record is missing or damaged.",
  E_AUTHORITY_UNAVAILABLE: "No valid key can be reached, so nothing can be signed.",
  E_UNAUTHORIZED: "The caller may not sign.",
  E_LOCKED: "Another process holds a lock.",
  E_WORKSPACE: "The directory is not a usable workspace, or cannot become one.",
  E_FILTER: "A changed file cannot be stored while its filter, such as git-crypt, is as it is now.",
  E_SCOPE_VIOLATION: "The changeset does something that its view may not.",
  E_BUDGET_EXCEEDED: "The changeset is larger than its view allows.",
  E_REVIEW_REQUIRED: "The changeset is under review and needs --approve.",
  E_CONFLICT: "The trusted commit changed in a way that the request excludes.",
  E_CHECK_FAILED: "A check of the policy failed on the tree that would become trusted.",
  E_CHECK_REQUIRED: "The tree that would become trusted has not passed the policy's checks.",
  E_CHECK_EDITED: "The changeset edits a file that the command of a check names.",
  E_SUPERSEDED: "The view has a newer changeset.",
  E_VIEW_REVOKED: "The view was revoked or replaced.",
  E_VIEW_EXPIRED: "The view's time has run out.",
  E_VIEW_APPLIED: "The view has already landed.",
  E_CHANGESET_INVALID: "The changeset is damaged or does not match its id.",
  E_CHANGESET_REJECTED: "The changeset was rejected.",
  E_OPERATION_ID_CONFLICT: "The operation id was used for another request.",
  E_CHECKOUT_BLOCKED: "The protected branch cannot catch up with the trusted commit.",
  E_UNCOLLECTED_WORK: "The workspace holds work that is in no changeset.",
  E_SANDBOX_UNAVAILABLE: "No sandbox can start on this machine.",
  E_HOST_REFUSED: "The sandbox kept a command from connecting to a host.",
  E_COMMAND_FAILED: "The command that `run` started did not succeed.",
  E_SETUP_FAILED: "The setup command did not succeed, or made what cannot be kept.",
  E_HOOK_REJECTED: "A hook refused the change, or cannot be installed.",
  E_INDEX_UNAVAILABLE: "The index cannot be loaded on this machine.",
  E_REMOTE: "The remote cannot be reached, or refused the transfer.",
  E_FOLLOWING: "The protected branch follows a host, so nothing lands on it here.",
  E_UPSTREAM_REWRITTEN: "The followed branch does not continue the trusted commit.",
  E_OTHER_BRANCH: "The view starts from a branch that the user may not mean.",
  E_FORKED: "This clone and the remote hold different entries after a common one.",
  E_FINDINGS: "A check found something to mend.",
  E_GIT: "Git is missing, too old, or failed.",
  E_IO: "The file system refused a read or a write.",
  E_INTERNAL: "A fault in git-awbs.",
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;
type ErrorDetails = Record<string, unknown>;

export class AwbsError extends Error {
  override readonly name = "AwbsError";

  /** `message` names the cause and `hint` the next step. `details` survives JSON. */
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
    readonly details?: ErrorDetails,
  ) {
    super(message);
  }

  toJSON(): { code: ErrorCode; message: string; hint: string; details?: ErrorDetails } {
    const { code, message, hint, details } = this;
    return { code, message, hint, ...(details && { details }) };
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** A refusal of a landing. `problem` is its cause alone, for reports on landings that nobody has tried yet. */
export class NothingLanded extends AwbsError {
  constructor(
    code: ErrorCode,
    readonly problem: string,
    hint: string,
    details?: ErrorDetails,
  ) {
    super(code, `${problem} Nothing landed.`, hint, details);
  }
}

export const problemOf = (error: AwbsError): string =>
  error instanceof NothingLanded ? error.problem : error.message;

export const ioRemedy = (outOfSpace: boolean): string =>
  outOfSpace ? "Free some disk space" : "Check that path and its permissions";

/** `message` holds the words of the system or of Git. */
export function ioError(message: string): AwbsError {
  const outOfSpace = /ENOSPC|EDQUOT|No space left|quota exceeded/i.test(message);
  const hint = `${ioRemedy(outOfSpace)}, then run the command again.`;
  return new AwbsError("E_IO", message, hint, outOfSpace ? { outOfSpace } : undefined);
}

/** Gives any thrown value a code. */
export function toAwbsError(error: unknown): AwbsError {
  if (error instanceof AwbsError) return error;
  const message = error instanceof Error ? error.message : String(error);
  const coded =
    error instanceof Error && "syscall" in error
      ? ioError(message)
      : new AwbsError(
          "E_INTERNAL",
          message,
          "Run the command again with AWBS_DEBUG=1 and report its output.",
        );
  coded.cause = error;
  return coded;
}

/** For a handler that takes any failure of the world as an answer: a fault in git-awbs is not one. */
export function rethrowBug(error: unknown): void {
  if (toAwbsError(error).code === "E_INTERNAL") throw error;
}

/** For a step that has a fallback, or that only tidies up, so that its failure must not become the outcome. */
export function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

/** Runs `attempt`, and returns rather than throws an error that has one of `codes`. */
export async function catching<T>(attempt: Promise<T>, ...codes: ErrorCode[]): Promise<T | AwbsError> {
  try {
    return await attempt;
  } catch (error) {
    if (error instanceof AwbsError && codes.includes(error.code)) return error;
    throw error;
  }
}
