// A partial clone fetches each object that it lacks over a connection of its own. Verifying reads many.
import type { Repository } from "../git/repository.js";
import { GITLINK } from "../git/tree.js";
import { entriesBackFrom } from "../ledger/chain.js";
import { isLanding, readEntry } from "../ledger/entry.js";
import type { Remote } from "./remote.js";

/** Gets in bulk the trees and the files that the entries up to `tip` landed, after the first `verified`. */
export async function fetchLandedContent(remote: Remote, tip: string, verified: number): Promise<void> {
  const { repo } = remote;
  if (!repo.isPartial) return;
  const [trees, blobs] = [new Set<string>(), new Set<string>()];
  for await (const { entry } of entriesBackFrom(repo, await readEntry(repo.objects, tip))) {
    if (entry.sequence < verified) break;
    const { operation, trustedCommit, parentTrustedCommit } = entry;
    if (trustedCommit === parentTrustedCommit) continue;
    trees.add(await repo.objects.treeOf(trustedCommit));
    for (const { after } of isLanding(operation) ? operation.changes : [])
      if (after && after.mode !== GITLINK) blobs.add(after.oid);
  }
  // They are fetched apart. In one fetch, the clone's filter would drop a blob that also lies in a wanted tree.
  for (const wanted of [trees, blobs]) await remote.fetch(await absent(repo, [...wanted]), { byId: true });
}

/** `rev-list` can tell without fetching them. */
async function absent({ git }: Repository, oids: readonly string[]): Promise<string[]> {
  const listing = ["--objects", "--no-object-names", "--filter=tree:0", "--missing=allow-any"];
  const present = new Set(
    await git.lines(["rev-list", ...listing, "--ignore-missing", "--stdin"], { input: oids.join("\n") }),
  );
  return oids.filter((oid) => !present.has(oid));
}
