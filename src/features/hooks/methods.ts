import { AwbsError } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import type { HooksInstallOptions } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { LEDGER_REF } from "../../ledger/ref-names.js";
import { trustedPrefix } from "../../ledger/trust.js";
import type { Server } from "./install.js";
import { hooksStatus as readStatus } from "./status.js";

/** Installs the hooks beside any that are there, or mends ones that were displaced. It is safe to repeat. */
export const installHooks = method({
  summary: "Install the hooks, or mend displaced ones",
  options: "HooksInstallOptions",
  result: "HooksInstallResult",
  access: "controls",
  async run(context, options) {
    const { repo, home } = context;
    const server = await serverTerms(context, options);
    const { changingHooks, installHooks: install } = await import("./install.js");
    await changingHooks(repo, () => install(repo, home, server));
    return readStatus(repo);
  },
});

async function serverTerms(
  { repo, ledger }: Context,
  { server = false, trust }: HooksInstallOptions,
): Promise<Server | undefined> {
  if (!server && trust === undefined) return undefined;
  if (!server || trust === undefined || repo.mainWorkTree) {
    throw new AwbsError(
      "E_USAGE",
      "--server and --trust go together, in a bare repository.",
      hints.installServerHooks(),
    );
  }
  const terms = { trust: trustedPrefix(trust), isClone: ledger.pins.find() !== undefined };
  const tip = await repo.refs.read(LEDGER_REF);
  if (tip) await (await import("./checks/receive.js")).verifyFromGenesis(repo, tip, trust);
  return terms;
}

export const uninstallHooks = method({
  summary: "Remove the hooks, and put back those that ran after them",
  options: "NoneOptions",
  result: "HooksUninstallResult",
  access: "controls",
  async run(context) {
    const { changingHooks, uninstallHooks: uninstall } = await import("./install.js");
    await changingHooks(context.repo, () => uninstall(context.repo));
    return { ...(await readStatus(context.repo)), findings: [] };
  },
});

export const hooksStatus = method({
  summary: "Show whether Git runs each hook",
  options: "NoneOptions",
  result: "HooksStatusResult",
  access: "reads",
  run: ({ repo }) => readStatus(repo),
});

/** What the hooks call. It fails with `E_HOOK_REJECTED` unless the ledger allows the change. */
export const checkHook = method({
  summary: "Judge a change as a hook does",
  options: "HooksCheckOptions",
  result: "HooksCheckResult",
  access: "view",
  async run(context, options) {
    await (await import("./checks/check.js")).checkHook(context, options);
    return {};
  },
});
