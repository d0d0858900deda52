// The branch of a host that is followed, and the branches that work has landed on.
import { upstreamRewritten } from "../../authority/operations/upstream.js";
import { shortId } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import type { DbAuditResult, Finding } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import { owedTo } from "../../ledger/branches.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { idsUnder, LANDED_REFS } from "../../ledger/ref-names.js";
import { upstreamStanding } from "../../remote/upstream.js";
import { changesetsByCommit, findMerges } from "../follow/merged.js";

export async function auditUpstream(repo: Repository, snapshot: Snapshot): Promise<Finding[]> {
  const standing = await upstreamStanding(repo, snapshot);
  if (standing?.relation !== "rewritten") return [];
  const { message, hint } = upstreamRewritten(standing.source, snapshot.head.entry.trustedCommit);
  return [{ code: "UPSTREAM_REWRITTEN", message, hint }];
}

export async function auditLanded(repo: Repository, { state }: Snapshot): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const name of idsUnder(LANDED_REFS, await repo.refs.list(LANDED_REFS))) {
    const commit = await owedTo(repo, state, name);
    if (!commit) continue;
    findings.push({
      code: "CHECKOUT_BEHIND",
      message: `Branch ${printable(name)} lacks commit ${shortId(commit)}, which has landed for it.`,
      hint: hints.checkOutOrMerge(commit),
    });
  }
  return findings;
}

/** Tells the agents' work from upstream's own, among the commits that the followed branch has brought. */
export async function upstreamReport(
  repo: Repository,
  snapshot: Snapshot,
): Promise<DbAuditResult["upstream"]> {
  const { follow: source } = await snapshot.state.file("policy");
  if (source === undefined) return undefined;
  let since = snapshot.head.entry.trustedCommit;
  for await (const { entry } of entriesBackFrom(repo, snapshot.head))
    if (entry.type === "upstream") since = entry.parentTrustedCommit!;
  const commits = Number(
    await repo.git.text(["rev-list", "--count", snapshot.head.entry.trustedCommit, `^${since}`, "--"]),
  );
  const agentWork = Array.from(
    changesetsByCommit(await findMerges(repo, snapshot)),
    ([commit, changesetIds]) => ({ commit, changesetIds }),
  );
  return { source, commits, agentWork };
}
