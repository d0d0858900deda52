export const LEDGER_REF = "refs/awbs/ledger";
export const TRUSTED_REF = "refs/awbs/trusted";
export const NOTES_REF = "refs/notes/awbs";
export const VIEW_REFS = "refs/awbs/views/";
export const PENDING_REFS = "refs/awbs/changesets/";
export const CLOSED_REFS = "refs/awbs/closed/";

export const branchRef = (branch: string): string => `refs/heads/${branch}`;

export const FETCH_LEDGER = `git fetch origin ${LEDGER_REF}:${LEDGER_REF}`;
