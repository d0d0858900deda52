// Builds the clean directory beside the old one, which it only reads.
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { AwbsError, hasCode } from "../../base/errors.js";
import { listSome } from "../../base/text.js";
import { gitDirOf, unfinishedFile, type Rebuild } from "../../context/rebuild-places.js";
import { writeRecordFile } from "../../format/record-file.js";
import { findDamage } from "../../git/integrity.js";
import type { RefUpdate } from "../../git/refs.js";
import { Repository } from "../../git/repository.js";
import { gitIn } from "../../git/worktrees.js";
import type { WriteSession } from "../../git/write-lock.js";
import { repairMirrors } from "../../ledger/commit-point.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { branchRef } from "../../ledger/ref-names.js";
import { protectedRef } from "../../ledger/state.js";
import { listDirectory, lstat } from "../../system/files.js";
import { copyGitDirectory } from "./copy-git-directory.js";
import { copyGeneratedHooks } from "./generated-hooks.js";

export async function buildDraft(
  repo: Repository,
  session: WriteSession,
  snapshot: Snapshot,
  rebuild: Rebuild,
): Promise<void> {
  const { live, draft, record } = rebuild;
  const before = await fingerprint(repo);
  mkdirSync(draft, 0o700);
  await copyGitDirectory(repo, gitDirOf(draft)).catch((error: unknown) => {
    throw hasCode(error, "ENOENT") ? changedMeanwhile() : error;
  });
  const { env, onProgress } = repo;
  const copy = await Repository.open(draft, { env, onProgress, location: { GIT_DIR: gitDirOf(draft) } });
  try {
    await requireIntact(copy, snapshot);
    await checkOutTrusted(copy, session, snapshot, rebuild);
    await copyGeneratedHooks(repo, rebuild);
    await repairMirrors(copy, session, snapshot.head);
  } finally {
    await copy.close();
  }
  if ((await fingerprint(repo)) !== before) throw changedMeanwhile();
  chmodSync(draft, lstat(live)!.mode);
  writeRecordFile(unfinishedFile(draft), record);
}

const changedMeanwhile = (): AwbsError =>
  new AwbsError(
    "E_LOCKED",
    "Git changed the repository while it was being copied. Nothing was replaced.",
    "Let other Git commands end, then run the command again.",
  );

/** Our lock does not stop plain Git. This changes with a commit, a fetch or a gc, which the copy could miss. */
async function fingerprint(repo: Repository): Promise<string> {
  return JSON.stringify([
    [...(await repo.refs.list())],
    listDirectory(join(repo.commonDir, "objects", "pack")),
  ]);
}

/** A checkout would write whatever bytes lie under an id. */
async function requireIntact(copy: Repository, { head }: Snapshot): Promise<void> {
  const tree = await copy.objects.treeOf(head.entry.trustedCommit);
  const damage = await findDamage(copy, tree, "Rehashing the trusted tree");
  if (damage.length === 0) return;
  const paths = damage.map(({ path }) => path);
  const { message, hint } = damage[0]!.error;
  throw new AwbsError("E_CORRUPT", `No clean copy can be made of ${listSome(paths)}. ${message}`, hint, {
    paths,
  });
}

async function checkOutTrusted(
  copy: Repository,
  session: WriteSession,
  { head, state }: Snapshot,
  { draft, record }: Rebuild,
): Promise<void> {
  const { trustedCommit } = head.entry;
  const branch = await protectedRef(state);
  const tip = await copy.refs.read(branch);
  const updates: RefUpdate[] = [{ ref: branch, from: tip, to: trustedCommit }];
  if (record.outsideBranch) updates.push({ ref: branchRef(record.outsideBranch), from: null, to: tip });
  if (record.detachedBranch)
    updates.push({ ref: branchRef(record.detachedBranch), from: null, to: await copy.findCommit("HEAD") });
  for (const [ref, from] of await copy.refs.list("refs/replace/", "refs/bisect/"))
    updates.push({ ref, from, to: null });
  // With reftable, these two are not files that the copy could leave out.
  for (const ref of copy.reftable ? ["CHERRY_PICK_HEAD", "REVERT_HEAD"] : [])
    updates.push({ ref, from: await copy.refs.read(ref), to: null });
  const git = gitIn(copy, { path: draft, gitDir: gitDirOf(draft) });
  await copy.refs.update(session, updates);
  await git.run(["symbolic-ref", "-m", "git-awbs: clean-rebuild", "HEAD", branch]);
  copy.onProgress({ task: "Checking out the trusted commit" });
  await git.run(["read-tree", "--reset", "-u", trustedCommit], { config: ["checkout.workers=0"] });
}
