import { AwbsError } from "../../base/errors.js";
import { locateChangeset } from "../../changeset/locate.js";
import { resolveChangesetId } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";

/** A changeset, and the commits between which its changes lie. */
export async function locateContent({ repo, ledger }: Context, prefix: string) {
  const snapshot = await ledger.read();
  const changesetId = await resolveChangesetId(repo, snapshot.state, prefix);
  const { report, range } = await locateChangeset(repo, snapshot, changesetId);
  if (range) return { report, range };
  throw new AwbsError(
    "E_NOT_FOUND",
    "The content of that rejected changeset has been pruned.",
    "`git awbs log` shows why it was rejected.",
  );
}
