import { resolve } from "node:path";
import { listSome, printable } from "../../base/text.js";
import type { Finding, HooksStatusResult } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import { lstat } from "../../system/files.js";
import {
  defaultDirectory,
  OWN_RELATIVE_PATH,
  ownDirectory,
  readPlacement,
  workTreesWithout,
} from "./placement.js";
import { parseSettings, type HookSettings } from "./settings.js";

export const CLIENT_HOOKS = [
  "pre-commit",
  "pre-merge-commit",
  "pre-applypatch",
  "pre-rebase",
  "pre-push",
  "post-checkout",
  "reference-transaction",
];

export const installedSettings = (repo: Repository): HookSettings | undefined =>
  parseSettings(ownDirectory(repo).settings ?? defaultDirectory(repo).settings);

export async function hooksStatus(repo: Repository): Promise<HooksStatusResult> {
  const { active, wanted, forwardsTo, declined } = await readPlacement(repo);
  const settings = installedSettings(repo);
  const hasMoved = active === OWN_RELATIVE_PATH;
  const directory = hasMoved
    ? ownDirectory(repo)
    : [ownDirectory(repo), defaultDirectory(repo)].find(({ path }) => path === active);
  const hooks = (settings?.guards.split(" ") ?? CLIENT_HOOKS).map((name) => {
    const forwarded = forwardsTo && resolve(repo.top, forwardsTo, name);
    const alsoRuns = wanted.chainedHook(name) ?? (forwarded && lstat(forwarded) ? forwarded : null);
    return { name, installed: directory?.runsOurs(name) ?? false, alsoRuns };
  });
  const report = (
    state: HooksStatusResult["state"],
    problem?: string,
    hint = hints.reinstallHooks(),
  ): HooksStatusResult => {
    const findings: Finding[] = problem
      ? [{ code: `HOOKS_${state.toUpperCase()}`, message: problem, hint }]
      : [];
    return { state, directory: active, server: Boolean(settings?.trust), hooks, findings };
  };
  if (!settings)
    return declined
      ? report("off")
      : report("missing", "The hooks are not installed.", hints.installHooksOrOptOut());
  if (!directory?.settings)
    return report("displaced", `Git takes its hooks from ${printable(active)}, where ours are not.`);
  const lost = hooks.filter(({ installed }) => !installed).map(({ name }) => name);
  if (lost.length > 0)
    return report("displaced", `These hooks were replaced, removed or switched off: ${listSome(lost, 7)}.`);
  if (hasMoved)
    return report(
      "outdated",
      "The repository was moved or copied, so the hooks guard only its main work tree.",
    );
  if (settings.user_hooks !== (forwardsTo ?? ""))
    return report("outdated", "core.hooksPath has changed since the hooks were installed.");
  if (!directory.hasCurrentScripts || !lstat(settings.node) || !lstat(settings.program))
    return report("outdated", "The hooks date from another version or installation of git-awbs or Node.");
  const [unguarded] = await workTreesWithout(repo, active);
  if (!unguarded) return report("installed");
  return report(
    "displaced",
    `The work tree ${printable(unguarded)} has a core.hooksPath of its own, so our hooks do not run there.`,
    hints.unsetWorkTreeHooksPath(unguarded),
  );
}
