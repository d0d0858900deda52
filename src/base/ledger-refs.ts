// The two refs that hints name. The other refs are in ledger/ref-names.ts.
export const LEDGER_REF = "refs/awbs/ledger";
export const TRUSTED_REF = "refs/awbs/trusted";
