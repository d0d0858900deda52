// The keys and the policy bind every clone, so an archived fork's changes to them wait for a person.
import { asFlags } from "../../../base/flags.js";
import { canonicalJson } from "../../../base/hash.js";
import type { Policy } from "../../../format/types.js";
import * as hints from "../../../hints/index.js";
import { activeKeys } from "../../../ledger/keys.js";
import { checksOf } from "../../../rules/checks.js";
import { entriesFor, leave, type Requeue } from "./work.js";

export async function leaveKeys(work: Requeue): Promise<void> {
  const [theirs, ours] = await Promise.all([work.taken.state.file("keys"), work.archived.state.file("keys")]);
  for (const { head } of entriesFor(work, "keys")) {
    const { sequence } = head.entry;
    const added = ours.find((key) => key.added === sequence && key.revoked === undefined);
    const revoked = ours.find((key) => key.revoked === sequence);
    if (added && !theirs.some(({ publicKey }) => publicKey === added.publicKey)) {
      const command = hints.addKeyCommand(added.publicKey, added.label);
      leave(work, head, "the new key cannot sign yet", command.trimEnd());
    }
    if (revoked && activeKeys(theirs).includes(revoked.publicKey))
      leave(work, head, "the revoked key can still sign", hints.revokeKeyCommand(revoked.publicKey));
  }
}

/** The commands name only what this side changed, so what the other side changed stays. */
export async function leavePolicy(work: Requeue): Promise<void> {
  const last = entriesFor(work, "policy").at(-1);
  if (!last) return;
  const ours = last.operation.policy;
  const [base, theirs] = await Promise.all([
    work.common.state.file("policy"),
    work.taken.state.file("policy"),
  ]);
  const changed = <T>(read: (policy: Policy) => T): T | undefined =>
    [base, theirs].some((other) => canonicalJson([read(other)]) === canonicalJson([read(ours)]))
      ? undefined
      : read(ours);
  const added = (list: "readOnly" | "hidden"): string[] =>
    ours[list].filter((pattern) => !base[list].includes(pattern) && !theirs[list].includes(pattern));
  const removed = (read: (policy: Policy) => string[]): string[] =>
    read(base).filter((item) => !read(ours).includes(item) && read(theirs).includes(item));
  const settings = {
    protectedBranch: changed((policy) => policy.protectedBranch),
    follow: changed((policy) => policy.follow),
    defaultPreset: changed((policy) => policy.defaultPreset),
    clear: [
      ...(changed((policy) => policy.follow === undefined) ? ["follow"] : []),
      ...(changed((policy) => policy.defaultPreset === undefined) ? ["default-preset"] : []),
    ],
    guardAllBranches: changed((policy) => policy.guardAllBranches),
    defaultMode: changed((policy) => policy.defaultMode),
    defaultIsolation: changed((policy) => policy.defaultIsolation),
    readOnly: added("readOnly"),
    hidden: added("hidden"),
    removeReadOnly: removed((policy) => policy.readOnly),
    removeHidden: removed((policy) => policy.hidden),
    removePreset: removed((policy) => Object.keys(policy.presets)),
  };
  const presets = Object.keys(ours.presets).flatMap((preset) => {
    const terms = changed((policy) => policy.presets[preset]);
    return terms ? { preset, ...terms } : [];
  });
  const { top } = work.ledger.repo;
  for (const command of [
    ...removed((policy) => Object.keys(policy.checks ?? {})).map((name) =>
      hints.removeCheckCommand(top, name),
    ),
    ...[...presets, settings]
      .filter((flags) => asFlags(flags) !== "")
      .map((flags) => hints.setPolicyCommand(top, flags)),
    ...checksOf(ours)
      .filter(({ name }) => changed((policy) => policy.checks?.[name]))
      .map(({ name, command, ...terms }) => hints.addCheckCommand(top, name, terms, command)),
  ])
    leave(work, last.head, "the policy lacks this side's change", command);
}
