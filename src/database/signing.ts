// The way from a method to the authority and back.
import { AwbsError } from "../base/errors.js";
import type { OperationName, ParamsOf } from "../authority/operations/index.js";
import { loadSodium } from "../crypto/sodium.js";
import type {
  AuthorityState,
  CheckoutReport,
  DbCheckoutResult,
  Outcome,
  ViewRevokeResult,
} from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import { activeKeys } from "../ledger/keys.js";
import type { Snapshot } from "../ledger/ledger.js";
import type { Context } from "./context.js";

export interface SigningOptions {
  operationId?: string;
  expect?: string;
  dryRun?: boolean;
}

export function requireController({ workspace }: Context): void {
  if (workspace) {
    throw new AwbsError(
      "E_UNAUTHORIZED",
      "Commands that sign do not run inside a workspace.",
      "Propose your work with `git awbs changeset collect`. The controller applies it, from the database.",
    );
  }
}

/** Call it before any work that would be wasted on a caller that may not sign. */
export function prepareToSign(context: Context): void {
  requireController(context);
  loadSodium().catch(() => undefined);
}

export async function submit<N extends OperationName>(
  context: Context,
  name: N,
  params: ParamsOf<N>,
  { operationId, expect, dryRun }: SigningOptions,
  offered?: ObjectBatch,
): Promise<Outcome> {
  prepareToSign(context);
  const isFullId = expect?.length === context.repo.objects.emptyTree.length && /^[0-9a-f]+$/.test(expect);
  const expected = expect === undefined || isFullId ? expect : await context.repo.resolveCommit(expect);
  return context.authority.execute(
    { name, params: { ...params }, operationId, expect: expected, dryRun },
    offered,
  );
}

export async function authorityState({ keys }: Context, { head, state }: Snapshot): Promise<AuthorityState> {
  const valid = activeKeys(await state.file("keys"));
  try {
    return (await keys.find(head.chainId, valid)) ? "ready" : "degraded-readonly";
  } catch {
    return "degraded-readonly";
  }
}

/** The fields that the result of every signing method has. */
export function signedFields(
  { receipt, trustedCommit, replayed, warnings }: Outcome,
  { dryRun = false }: SigningOptions,
): Omit<ViewRevokeResult, "viewId"> {
  return { entryHash: receipt?.entryHash ?? null, trustedCommit, replayed, dryRun, warnings };
}

export function checkoutFields(
  report: CheckoutReport | undefined,
): Pick<DbCheckoutResult, "checkout" | "checkoutPaths" | "checkoutReason"> {
  return {
    checkout: report?.state ?? "none",
    checkoutPaths: report?.paths ?? [],
    checkoutReason: report?.reason ?? null,
  };
}
