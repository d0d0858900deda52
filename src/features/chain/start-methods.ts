import { AwbsError } from "../../base/errors.js";
import { method } from "../../context/method.js";
import { requireSessionToken } from "../../context/session.js";
import * as hints from "../../hints/index.js";
import { LEDGER_REF } from "../../ledger/ref-names.js";
import { hooksStatus } from "../hooks/status.js";
import { setPolicy } from "../policy/methods.js";
import { startAtHead, startSuccessor } from "./start.js";

/** Without a commit it starts no chain, and `chainId` is null. */
export const init = method({
  summary: "Make this repository a database",
  options: "InitOptions",
  result: "InitResult",
  access: "signs",
  async run(context, { noHooks, ...options }) {
    const { repo, home } = context;
    const { follow } = options;
    const hasStarted = follow !== undefined && (await repo.refs.read(LEDGER_REF));
    const changed = hasStarted ? (await setPolicy(context, { follow })).warnings : [];
    const started = await startAtHead(context, options);
    const warnings = await (await import("../hooks/install.js")).setUpHooks(repo, home, noHooks);
    const next = started.created && { next: await (await import("./next-steps.js")).nextSteps(context) };
    return {
      ...started,
      ...next,
      hooks: (await hooksStatus(repo)).state,
      warnings: [...changed, ...started.warnings, ...warnings],
    };
  },
});

export const bootstrap = method({
  summary: "Start the chain at HEAD, or a successor when the key is lost",
  options: "LedgerBootstrapOptions",
  result: "LedgerBootstrapResult",
  access: "signs",
  async run(context, options) {
    if (options.succeed && options.fresh) {
      throw new AwbsError(
        "E_USAGE",
        "--succeed keeps the old chain, and --fresh parts from it.",
        "Give one of them.",
      );
    }
    await requireSessionToken(context);
    if (options.succeed) return startSuccessor(context);
    const result = await startAtHead(context, options);
    if (!result.chainId) {
      throw new AwbsError(
        "E_NOT_FOUND",
        "There is no commit to start the chain at.",
        hints.commitThenBootstrap(),
      );
    }
    const { repo, home } = context;
    const { ensureHooks } = await import("../hooks/install.js");
    const warnings = await repo.writeLock.hold(() => ensureHooks(repo, home));
    return { ...result, warnings: [...result.warnings, ...warnings] };
  },
});
