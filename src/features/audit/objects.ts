// Where what Git shows may differ from what was signed.
import { join } from "node:path";
import { AwbsError, catching } from "../../base/errors.js";
import { listSome, shellWord } from "../../base/text.js";
import type { Finding } from "../../format/types.js";
import { findDamage, type Damage } from "../../git/integrity.js";
import { lostLfsFiles, type Pointer } from "../../git/lfs-content.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { readText } from "../../system/files.js";

/** Rehashes the trusted commit, all its files, and the ledger's state. */
export async function auditObjects(repo: Repository, { head }: Snapshot): Promise<Finding[]> {
  const tree = await catching(repo.objects.uncached().treeOf(head.entry.trustedCommit), "E_CORRUPT", "E_GIT");
  const pointers: Pointer[] = [];
  const data =
    tree instanceof AwbsError
      ? [{ path: ".", error: tree }]
      : await findDamage(repo, tree, "Rehashing the trusted tree", (pointer) => pointers.push(pointer));
  const state = await findDamage(repo, head.tree, "Rehashing the state");
  const damaged = [...damageFinding("trusted tree", data), ...damageFinding("ledger's state", state)];
  return damaged.length > 0 ? damaged : auditLfs(repo, head.entry.trustedCommit, pointers);
}

async function auditLfs(repo: Repository, trusted: string, pointers: readonly Pointer[]): Promise<Finding[]> {
  const paths = await lostLfsFiles(repo, trusted, pointers);
  if (paths.length === 0) return [];
  return [
    {
      code: "LFS_CONTENT_MISSING",
      message: `These files are Git LFS pointers whose content is not here, and was never pushed from here: ${listSome(paths)}.`,
      hint: hints.restoreLfsContent(),
      paths,
    },
  ];
}

function damageFinding(place: string, damage: readonly Damage[]): Finding[] {
  if (damage.length === 0) return [];
  const paths = damage.map(({ path }) => path);
  return [
    {
      code: "OBJECT_DAMAGED",
      message: `The ${place} is damaged at ${listSome(paths)}. ${damage[0]!.error.message}`,
      hint:
        "Move the object files that `git fsck` names out of the repository. Then restore them with " +
        "`git hash-object -w FILE` from a good copy of the file, or with `git fetch --refetch REMOTE refs/awbs/ledger`.",
      paths,
    },
  ];
}

/** We ignore both, but the user's Git does not, and so shows another history than the signed one. */
export async function auditHistoryOverrides(repo: Repository): Promise<Finding[]> {
  const findings: Finding[] = [];
  const replaced = [...(await repo.refs.list("refs/replace/")).keys()];
  if (replaced.length > 0) {
    findings.push({
      code: "REPLACE_REFS",
      message: `Git shows other objects in place of stored ones: ${listSome(replaced, 3)}.`,
      hint: "Run `git replace --delete $(git replace --list)`.",
      paths: replaced,
    });
  }
  const grafts = join(repo.commonDir, "info", "grafts");
  if (/^[0-9a-f]/im.test(readText(grafts) ?? "")) {
    findings.push({
      code: "GRAFTS",
      message: "Git shows commits with other parents than the stored ones.",
      hint: `Run \`mv ${shellWord(grafts)} ${shellWord(`${grafts}.off`)}\`.`,
      paths: [grafts],
    });
  }
  return findings;
}
