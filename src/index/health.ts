import { toAwbsError } from "../base/errors.js";
import type { Ledger } from "../ledger/ledger.js";
import { lstat } from "../system/files.js";
import { IndexSite, isSealed } from "./site.js";
import { loadLmdb } from "./store.js";

export interface IndexHealth {
  /** Only "unavailable" needs a person: the next query mends the others. */
  state: "ready" | "absent" | "damaged" | "unavailable";
  directory: string;
  message: string;
  hint?: string;
}

/** Looks, and changes nothing. */
export async function indexHealth({ ledger, home }: { ledger: Ledger; home: string }): Promise<IndexHealth> {
  const { directory } = new IndexSite(ledger.repo, home);
  try {
    await loadLmdb();
  } catch (error) {
    const { message, hint } = toAwbsError(error);
    return { state: "unavailable", directory, message, hint };
  }
  if (isSealed(directory)) return { state: "ready", directory, message: `The index is in ${directory}.` };
  return lstat(directory)
    ? {
        state: "damaged",
        directory,
        message: "The index is damaged or of another format; the next query rebuilds it.",
      }
    : { state: "absent", directory, message: "There is no index yet; the first query builds it." };
}
