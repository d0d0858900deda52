// Where a view's work lands: on the trusted commit, or on a branch.
import { AwbsError } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { printable } from "../base/text.js";
import type { Contract, Policy } from "../format/types.js";
import { upstreamNamed } from "../git/remote-names.js";
import type { Repository } from "../git/repository.js";
import * as hints from "../hints/index.js";
import { branchRef, upstreamRef } from "../ledger/ref-names.js";
import type { LedgerState, ViewRecord } from "../ledger/state.js";
import { requireOwnBranch } from "./operations/upstream.js";

const LABEL_LENGTH = 60;

export async function requireBranchName(repo: Repository, name: string): Promise<void> {
  const isValid =
    !/^(-|refs\/|HEAD$|@$)|\0/.test(name) &&
    (await repo.git.run(["check-ref-format", branchRef(name)], { allow: [1] })).status === 0;
  if (isValid) return requirePlace(repo, name);
  throw new AwbsError(
    "E_USAGE",
    `"${printable(name)}" cannot be the name of a branch.`,
    "Give a name that `git branch` takes, such as trunk.",
  );
}

/** Git cannot hold both `release` and `release/1`, and a branch `origin/topic` would shadow the remote's. */
async function requirePlace(repo: Repository, name: string): Promise<void> {
  const branches = [...(await repo.refs.list(branchRef("")))].map(([ref]) => ref.slice(branchRef("").length));
  if (!branches.includes(name) && (await repo.refs.read(upstreamRef(name)))) {
    throw new AwbsError(
      "E_USAGE",
      `${printable(name)} is a remote's branch, and work lands on a branch of your own.`,
      hints.nameBranchWithoutRemote(upstreamNamed(repo, name).branch),
    );
  }
  const other = branches.find((branch) => branch.startsWith(`${name}/`) || name.startsWith(`${branch}/`));
  if (!other) return;
  throw new AwbsError(
    "E_USAGE",
    `There can be no branch ${printable(name)} beside the branch ${printable(other)}.`,
    "Give another name, or rename that branch with `git branch -m` first.",
  );
}

/** `awbs/` and the label, in characters that Git and every host take. Undefined for a label that has none. */
export function branchForLabel(label = ""): string | undefined {
  const words = Array.from(label.replace(/[^\p{L}\p{M}\p{N}_]+/gu, "-")).slice(0, LABEL_LENGTH);
  const name = words.join("").replace(/^-|-$/g, "");
  return name ? `awbs/${name}` : undefined;
}

/** A branch that is gone here may still be on the host, where a push of new work under its name would fail. */
export async function isBranchTaken(repo: Repository, name: string): Promise<boolean> {
  return (await repo.refs.list(branchRef(name), `refs/remotes/*/${name}`)).size > 0;
}

/** The branch for a view that names none while the policy follows a host. */
export function newBranchFor(
  { viewId, label }: Pick<Contract, "viewId" | "label">,
  labelIsTaken: boolean,
): string {
  const named = branchForLabel(label);
  return named && !labelIsTaken ? named : `${named ? `${named}-` : "awbs/"}${shortId(viewId)}`;
}

/** Undefined stands for the trusted commit, which naming the protected branch also means. */
export function otherBranch(policy: Policy, name: string | undefined): string | undefined {
  if (name !== policy.protectedBranch) return name;
  requireOwnBranch(policy);
  return undefined;
}

/** The branch that a changeset of `contract` lands on, given the one that the request names. */
export async function targetOf(
  state: LedgerState,
  contract: Contract,
  asked: string | undefined,
): Promise<string | undefined> {
  const policy = await state.file("policy");
  // A view from before the policy followed a host has no branch of its own.
  const fallback = policy.follow === undefined ? undefined : newBranchFor(contract, true);
  const branch = otherBranch(policy, asked ?? contract.branch ?? fallback);
  if (branch !== undefined || contract.branch === undefined || (await state.hasTrusted(contract.baseCommit)))
    return branch;
  throw new AwbsError(
    "E_CONFLICT",
    `The view is based on branch ${printable(contract.branch)}, so its work cannot land on the trusted commit alone.`,
    hints.applyThenAdopt(contract.branch),
  );
}

/** The branch of a view's successor. A second round goes where the first has landed. */
export const branchAfter = ({ contract, receipt }: ViewRecord): string | undefined =>
  receipt?.branch?.name ?? contract.branch;
