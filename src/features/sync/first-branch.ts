import { currentBranch } from "../../git/worktrees.js";
import { branchRef } from "../../ledger/ref-names.js";
import type { Following } from "../../remote/follow.js";

/**
 * A clone of a remote whose HEAD names a branch that it lacks has no branch and no files.
 * This puts it on the protected branch, which taking the ledger then makes and checks out.
 */
export async function chooseFirstBranch({ ledger, remote, session }: Following, name: string): Promise<void> {
  const { repo } = ledger;
  const branch = branchRef(name);
  const current = repo.gitDir === repo.commonDir && (await currentBranch(repo, repo.gitDir));
  if (!current || (await repo.refs.read(current)) || (await repo.refs.read(branch))) return;
  await session.step(["config.lock", repo.reftable ? "reftable/*.lock" : "HEAD.lock"], async () => {
    if (remote.trackingRef(name)) {
      await repo.git.run(["config", `branch.${name}.remote`, remote.name]);
      await repo.git.run(["config", `branch.${name}.merge`, branch]);
    }
    await repo.git.run(["symbolic-ref", "HEAD", branch]);
  });
}
