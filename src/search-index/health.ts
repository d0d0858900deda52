import type { Ledger } from "../ledger/ledger.js";
import { lstat } from "../system/files.js";
import { loadLmdb } from "./environment.js";
import { IndexSite, isSealed } from "./site.js";

/** Says how the index stands, and changes nothing. It throws only for what the next query would not mend. */
export async function indexHealth({ ledger, home }: { ledger: Ledger; home: string }): Promise<string> {
  await loadLmdb();
  const { directory } = new IndexSite(ledger.repo, home, "index");
  if (isSealed(directory)) return `The index is in ${directory}.`;
  return lstat(directory)
    ? "The index is damaged or of another format; the next query rebuilds it."
    : "There is no index yet; the first query builds it.";
}
