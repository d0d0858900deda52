export type * from "./generated/types.js";

/** The version of every record outside the ledger. */
export const FORMAT_VERSION = 1;

/** The version of new entries and their contracts. It chooses the rules that judge them (`src/rules/formats.ts`). */
export const LEDGER_VERSION = 2;
