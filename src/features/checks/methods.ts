import { Rehearsal } from "../../authority/rehearsal.js";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { resolveChangesetId } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { signedFields, submit, type SigningOptions } from "../../context/signing.js";
import { repositoryPattern } from "../../context/user-patterns.js";
import type { CheckAddResult, CheckRunResult, PolicyRequest } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { checksOf } from "../../rules/checks.js";
import { refuseNearMisses } from "../view/near-misses.js";

async function changeChecks(
  context: Context,
  name: string,
  change: Partial<PolicyRequest>,
  options: SigningOptions,
): Promise<CheckAddResult> {
  const outcome = await submit(context, "policy", { replace: {}, remove: {}, add: {}, ...change }, options);
  return { name, changed: outcome.operation !== undefined, ...signedFields(outcome, options) };
}

export const addCheck = method({
  summary: "Require a command to succeed on every tree before it becomes trusted",
  options: "CheckAddOptions",
  result: "CheckAddResult",
  access: "signs",
  async run(context, { name, command, paths: typed, preset, timeout, ...options }) {
    const { objects } = context.repo;
    const paths = typed?.map((pattern) => repositoryPattern(context, pattern));
    await refuseNearMisses(
      objects,
      await objects.treeOf((await context.ledger.head()).entry.trustedCommit),
      paths,
    );
    return changeChecks(
      context,
      name,
      { add: { checks: { [name]: { command, paths, preset, timeout } } } },
      options,
    );
  },
});

export const removeCheck = method({
  summary: "Take a check out of the policy",
  options: "CheckRemoveOptions",
  result: "CheckRemoveResult",
  access: "signs",
  run: (context, { name, ...options }) =>
    changeChecks(context, name, { remove: { checks: [name] } }, options),
});

export const listChecks = method({
  summary: "List the checks that a landing must pass",
  options: "NoneOptions",
  result: "CheckListResult",
  access: "reads",
  tool: { name: "check_list", effect: "reads" },
  run: async ({ ledger }) => ({ checks: checksOf(await (await ledger.read()).state.file("policy")) }),
});

/** A check that fails is a result, not an error. */
export const runChecks = method({
  summary: "Try the checks on what a changeset would land, or on the trusted commit",
  options: "CheckRunOptions",
  result: "CheckRunResult",
  access: "controls",
  tool: { name: "check_run", effect: "reads", advice: "It lands nothing." },
  async run(context, { changesetId: prefix, merge, jobs }): Promise<CheckRunResult> {
    const { repo, ledger, now } = context;
    const { head, state } = await ledger.read();
    const { tryChecks } = await import("./trial.js");
    const rehearsal = new Rehearsal(repo, head);
    if (prefix === undefined) {
      const [parent, policy] = [head.entry.trustedCommit, await state.file("policy")];
      const tree = await repo.objects.treeOf(parent);
      return {
        changesetId: null,
        ...(await tryChecks(context, rehearsal, { parent, tree, policy, checks: checksOf(policy) }, jobs)),
      };
    }
    const changesetId = await resolveChangesetId(repo, state, prefix);
    const params = { changesetId, merge, approve: true, author: repo.user };
    const candidate = await rehearsal.add({ name: "apply", params }, now());
    if (candidate) return { changesetId, ...(await tryChecks(context, rehearsal, candidate, jobs)) };
    throw new AwbsError(
      "E_USAGE",
      `Changeset ${shortId(changesetId)} has nothing left to land, so there is nothing to check.`,
      hints.checkTrustedCommit(),
    );
  },
});
