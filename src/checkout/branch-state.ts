import type { StatusResult } from "../format/types.js";
import type { Repository } from "../git/repository.js";

/** Where a branch stands against the trusted commit. */
export async function branchState(
  repo: Repository,
  branch: string,
  trusted: string,
): Promise<StatusResult["branch"]> {
  const tip = await repo.refs.read(branch);
  if (tip === null) return "missing";
  if (tip === trusted) return "current";
  return (await repo.isAncestor(tip, trusted)) ? "behind" : "diverged";
}
