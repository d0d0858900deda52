import { parseDuration } from "../../base/duration.js";
import { AwbsError } from "../../base/errors.js";
import { canonicalJson } from "../../base/hash.js";
import { notFound } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import type { Policy, PolicyRequest } from "../../format/types.js";
import { checkInput } from "../../format/validate.js";
import * as hints from "../../hints/index.js";
import { checksOf } from "../../rules/checks.js";
import { defineOperation } from "../plan.js";
import { requireBranchName } from "../target.js";

/** The request says what to change, not what results, so that two changes made at once both hold. */
const policy = defineOperation({
  schema: "PolicyRequest",
  movesCheckout: true,
  async plan({ repo, state }, request) {
    const current = await state.file("policy");
    const next = checkInput("Policy", policyAfter(current, request), hints.help("policy set"));
    if (next.protectedBranch !== current.protectedBranch) await requireBranchName(repo, next.protectedBranch);
    requireRunnableChecks(next);
    requireDefaultPreset(next);
    return canonicalJson(next) === canonicalJson(current)
      ? {}
      : { operation: { type: "policy", policy: next } };
  },
});

function policyAfter(current: Policy, { replace, remove, add }: PolicyRequest): Policy {
  const { checks: earlier = {}, follow, defaultPreset, ...base } = { ...current, ...replace };
  // The last pattern that matches decides, so one that is added again moves to the end.
  const patterns = (list: "readOnly" | "hidden", noun: string): string[] => {
    const added = new Set(add[list]);
    return [...without(base[list], remove[list], noun).filter((pattern) => !added.has(pattern)), ...added];
  };
  const kept = without(Object.keys(base.presets), remove.presets, "preset");
  const keptChecks = without(Object.keys(earlier), remove.checks, "check");
  const checks = { ...Object.fromEntries(keptChecks.map((name) => [name, earlier[name]!])), ...add.checks };
  return {
    ...base,
    ...(follow !== undefined && !remove.follow && { follow }),
    ...(defaultPreset !== undefined && !remove.defaultPreset && { defaultPreset }),
    ...(Object.keys(checks).length > 0 && { checks }),
    readOnly: patterns("readOnly", "read-only pattern"),
    hidden: patterns("hidden", "hidden pattern"),
    presets: { ...Object.fromEntries(kept.map((name) => [name, base.presets[name]!])), ...add.presets },
  };
}

/** A check that cannot start would refuse every landing. */
function requireRunnableChecks(next: Policy): void {
  for (const { name, preset, timeout } of checksOf(next)) {
    if (timeout !== undefined) parseDuration(timeout);
    if (preset === undefined || Object.hasOwn(next.presets, preset)) continue;
    throw new AwbsError(
      "E_NOT_FOUND",
      `The check ${printable(name)} needs the preset "${printable(preset)}", which the policy would not have.`,
      hints.listPresetsAndChecks(),
    );
  }
}

function requireDefaultPreset({ defaultPreset, presets }: Policy): void {
  if (defaultPreset === undefined || Object.hasOwn(presets, defaultPreset)) return;
  throw new AwbsError(
    "E_NOT_FOUND",
    `The default preset is "${printable(defaultPreset)}", which the policy would not have.`,
    "Name one that it has with --default-preset, or add `--clear default-preset`.",
  );
}

function without(items: readonly string[], removed: readonly string[] = [], noun: string): string[] {
  const unknown = removed.find((item) => !items.includes(item));
  if (unknown !== undefined) throw notFound(noun, unknown, hints.list("policy"));
  return items.filter((item) => !removed.includes(item));
}

export const operations = { policy };
