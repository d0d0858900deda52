// Reports what is not as the ledger says. It reads only, and needs no key.
import { AwbsError, catching } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { splitNul } from "../base/paths.js";
import { count, listSome, shellWord } from "../base/text.js";
import { branchState } from "../checkout/branch-state.js";
import type { Finding } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import { gitIn, workTreeOn } from "../git/worktrees.js";
import type { Ledger, Snapshot } from "../ledger/ledger.js";
import { allMirrorUpdates } from "../ledger/mirrors.js";
import { branchRef } from "../ledger/ref-names.js";

export async function audit(ledger: Ledger): Promise<Finding[]> {
  const head = await catching(ledger.verify(), "E_LEDGER_INVALID", "E_LEDGER_REWOUND", "E_UNKNOWN_CHAIN");
  // Without a ledger that verifies there is nothing to hold the rest against.
  if (head instanceof AwbsError) return [{ code: head.code, message: head.message, hint: head.hint }];
  const snapshot = ledger.at(head);
  const checks = [auditMirrors, auditBranch, auditWorkTree];
  return (await Promise.all(checks.map((check) => check(ledger.repo, snapshot)))).flat();
}

export async function auditMirrors(repo: Repository, { head }: Snapshot): Promise<Finding[]> {
  const refs = (await allMirrorUpdates(repo, repo.objects.batch(), head)).map(({ ref }) => ref);
  if (refs.length === 0) return [];
  return [
    {
      code: "MIRROR_WRONG",
      message: `These refs disagree with the ledger: ${listSome(refs)}.`,
      hint: "Run `git awbs authority repair-mirrors`.",
      paths: refs,
    },
  ];
}

async function auditBranch(repo: Repository, { head, state }: Snapshot): Promise<Finding[]> {
  const { protectedBranch } = await state.file("policy");
  const [ref, trusted] = [branchRef(protectedBranch), head.entry.trustedCommit];
  const standing = await branchState(repo, ref, trusted);
  if (standing === "current") return [];
  if (standing !== "diverged") {
    const message = `Branch ${protectedBranch} is ${standing === "missing" ? "missing" : "behind the trusted commit"}.`;
    return [{ code: "CHECKOUT_BEHIND", message, hint: "Run `git awbs db checkout`." }];
  }
  const outside = await repo.git.lines(["rev-list", ref, `^${trusted}`]);
  return [
    {
      code: "OUTSIDE_COMMIT",
      message: `Branch ${protectedBranch} holds ${count(outside.length, "commit")} from outside the chain: ${listSome(outside.map(shortId))}.`,
      hint: `If the work is wanted, land it with \`git awbs adopt ${shellWord(protectedBranch)}\`.`,
    },
  ];
}

async function auditWorkTree(repo: Repository, { state }: Snapshot): Promise<Finding[]> {
  const workTree = await workTreeOn(repo, branchRef((await state.file("policy")).protectedBranch));
  if (!workTree) return [];
  const { stdout } = await gitIn(repo, workTree).run([
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=normal",
    "--ignore-submodules=dirty",
  ]);
  const paths = splitNul(stdout).map((line) => line.slice(3));
  if (paths.length === 0) return [];
  return [
    {
      code: "CHECKOUT_DIRTY",
      message: `The work tree has changes that are not in the database: ${listSome(paths)}.`,
      hint: "Land them with `git add` and `git awbs commit -m MSG`, or set them aside with `git stash --include-untracked`.",
      paths,
    },
  ];
}
