// Reports what is not as the ledger says. It reads only, and needs no key.
import { AwbsError, catching } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { splitNul } from "../../base/paths.js";
import { count, listSome, shellWord } from "../../base/text.js";
import type { Finding } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { gitIn, workTreeOn, type WorkTree } from "../../git/worktrees.js";
import * as hints from "../../hints/index.js";
import type { Ledger, Snapshot } from "../../ledger/ledger.js";
import { allMirrorUpdates } from "../../ledger/mirrors.js";
import { branchRef } from "../../ledger/ref-names.js";
import { protectedRef } from "../../ledger/state.js";
import { protectedBranchState } from "../../remote/upstream.js";
import { hooksStatus } from "../hooks/status.js";
import { auditLanded, auditUpstream } from "./branches.js";
import { auditHistoryOverrides, auditObjects } from "./objects.js";

const findingOf = ({ code, message, hint }: AwbsError): Finding => ({ code, message, hint });

/** The audit may be run in another work tree, which a command in a hint must leave alone. */
const gitFor = (repo: Repository, { path }: WorkTree): string =>
  path === repo.workTree ? "git" : `git -C ${shellWord(path)}`;

export async function audit(ledger: Ledger): Promise<Finding[]> {
  const { repo } = ledger;
  const [head, hooks, overrides] = await Promise.all([
    catching(ledger.verify(), "E_LEDGER_INVALID", "E_LEDGER_REWOUND", "E_UNKNOWN_CHAIN"),
    hooksStatus(repo),
    auditHistoryOverrides(repo),
  ]);
  const local = [...hooks.findings, ...overrides];
  // Without a ledger that verifies there is nothing to hold the rest against.
  if (head instanceof AwbsError) return [findingOf(head), ...local];
  const snapshot = ledger.at(head);
  const results = await Promise.all(
    [auditObjects, auditMirrors, auditBranch, auditUpstream, auditLanded, auditWorkTree].map((check) =>
      catching(check(repo, snapshot), "E_CORRUPT", "E_GIT", "E_LEDGER_INVALID"),
    ),
  );
  // A damaged object stops the other checks that need it, and is the one thing to mend first.
  const isDamaged = Array.isArray(results[0]) && results[0].length > 0;
  const found = results.flatMap((result) =>
    result instanceof AwbsError ? (isDamaged ? [] : findingOf(result)) : result,
  );
  return [...found, ...local];
}

export async function auditMirrors(repo: Repository, { head }: Snapshot): Promise<Finding[]> {
  const refs = (await allMirrorUpdates(repo, repo.objects.batch(), head)).map(({ ref }) => ref);
  if (refs.length === 0) return [];
  return [
    {
      code: "MIRROR_WRONG",
      message: `These refs disagree with the ledger: ${listSome(refs)}.`,
      hint: hints.repairMirrors(),
      paths: refs,
    },
  ];
}

async function auditBranch(repo: Repository, snapshot: Snapshot): Promise<Finding[]> {
  const { head, state } = snapshot;
  const { protectedBranch, follow } = await state.file("policy");
  const [ref, trusted, name] = [
    branchRef(protectedBranch),
    head.entry.trustedCommit,
    shellWord(protectedBranch),
  ];
  const [standing, target] = await Promise.all([
    protectedBranchState(repo, snapshot),
    repo.git.text(["symbolic-ref", "--quiet", ref], { allow: [1, 128] }),
  ]);
  if (target) {
    const message = `Branch ${protectedBranch} is a symbolic ref, so it moves with ${target}.`;
    const hint = `Run \`git update-ref --no-deref ${shellWord(ref)} ${trusted}\`, then check \`git status\`.`;
    return [{ code: "BRANCH_SYMBOLIC", message, hint }];
  }
  if (standing === "current") return [];
  if (standing !== "diverged") {
    const message = `Branch ${protectedBranch} is ${standing === "missing" ? "missing" : "behind the trusted commit"}.`;
    return [{ code: "CHECKOUT_BEHIND", message, hint: hints.checkOut() }];
  }
  const outside = await repo.git.lines(["rev-list", ref, `^${trusted}`]);
  const workTree = await workTreeOn(repo, ref);
  const reset = workTree ? `${gitFor(repo, workTree)} reset --keep` : `git branch --force ${name}`;
  return [
    {
      code: "OUTSIDE_COMMIT",
      message: `Branch ${protectedBranch} holds ${count(outside.length, "commit")} from outside the chain: ${listSome(outside.map(shortId))}.`,
      hint:
        follow !== undefined
          ? `Keep them for a pull request with \`git branch outside-${shortId(outside[0]!)} ${name} && ${reset} ${shortId(trusted)}\`.`
          : `${hints.adoptIfWanted(protectedBranch)} If not, set it aside with \`git tag outside-${shortId(outside[0]!)} ${name} && ${reset} ${shortId(trusted)}\`.`,
    },
  ];
}

/** As for `git describe --dirty`, an untracked file is no change: it says nothing false about the database. */
async function auditWorkTree(repo: Repository, { state }: Snapshot): Promise<Finding[]> {
  const workTree = await workTreeOn(repo, await protectedRef(state));
  if (!workTree) return [];
  const { stdout } = await gitIn(repo, workTree).run([
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=no",
    "--ignore-submodules=dirty",
  ]);
  const paths = splitNul(stdout).map((line) => line.slice(3));
  if (paths.length === 0) return [];
  const git = gitFor(repo, workTree);
  return [
    {
      code: "CHECKOUT_DIRTY",
      message: `The work tree has changes that are not in the database: ${listSome(paths)}.`,
      hint: `Land them with \`${git} add --update\` and \`${git} awbs commit -m MSG\`, or set them aside with \`${git} stash\`.`,
      paths,
    },
  ];
}
