// Husky and its like generate hooks in an ignored directory of the work tree, which a checkout does not bring back.
import { cpSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { splitNul } from "../../base/paths.js";
import { gitDirOf, type Rebuild } from "../../context/rebuild-places.js";
import type { Repository } from "../../git/repository.js";
import { gitIn } from "../../git/worktrees.js";
import { isInside, lstat, realPath } from "../../system/files.js";
import { readPlacement } from "../hooks/placement.js";

/** Copies the ignored files under core.hooksPath, where the clean checkout leaves their place free. */
export async function copyGeneratedHooks(repo: Repository, { live, draft }: Rebuild): Promise<void> {
  const directory = realPath(resolve(live, (await readPlacement(repo)).forwardsTo ?? "."));
  if (directory === live || !isInside(directory, live) || isInside(directory, gitDirOf(live))) return;
  const ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
  const git = gitIn(repo, { path: live, gitDir: gitDirOf(live) });
  for (const path of splitNul((await git.run([...ignored, "--", relative(live, directory)])).stdout)) {
    const target = join(draft, path);
    // A link in the trusted commit could lead the copy anywhere.
    if (!lstat(target) && realPath(target) === resolve(target))
      cpSync(join(live, path), target, { recursive: true, verbatimSymlinks: true });
  }
}
