// The way from a method to the authority and back.
import { dirname } from "node:path";
import type { OperationName, ParamsOf } from "../authority/operations/index.js";
import { hasCode, rethrowBug } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import type {
  AuthorityRequest,
  AuthorityState,
  CheckoutReport,
  DbCheckoutResult,
  Outcome,
  Receipt,
  ViewRevokeResult,
} from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import { runningSession } from "../keys/session/record.js";
import { activeKeys } from "../ledger/keys.js";
import type { Snapshot } from "../ledger/ledger.js";
import type { LedgerState } from "../ledger/state.js";
import { requireController } from "./access.js";
import { execute, serviceOf } from "./authority-route.js";
import type { Context } from "./context.js";
import { setAsideBy } from "./rebuild-places.js";

export interface SigningOptions {
  operationId?: string;
  expect?: string;
  dryRun?: boolean;
  /** For a landing: why it need not pass the checks. */
  skipChecks?: string;
}

export async function requestFor<N extends OperationName>(
  context: Context,
  name: N,
  params: ParamsOf<N>,
  { operationId, expect, dryRun, skipChecks }: SigningOptions,
): Promise<AuthorityRequest> {
  const isFullId = expect?.length === context.repo.objects.emptyTree.length && /^[0-9a-f]+$/.test(expect);
  const expected = expect === undefined || isFullId ? expect : await context.repo.resolveCommit(expect);
  return { name, params: { ...params }, operationId, expect: expected, dryRun, skipChecks };
}

export async function submit<N extends OperationName>(
  context: Context,
  name: N,
  params: ParamsOf<N>,
  options: SigningOptions,
  offered?: ObjectBatch,
): Promise<Outcome> {
  requireController(context);
  const request = await requestFor(context, name, params, options);
  const { dryRun, expect: expected } = request;
  const { guess } = context;
  if (guess?.state !== "open" || dryRun) return execute(context, request, offered);
  guess.state = "settled";
  // The authority works any other request out again on the newest entry, but a view's files are already written.
  if (!("baseCommit" in params) || expected !== undefined) return execute(context, request, offered);
  const { trustedCommit } = (await context.ledger.head()).entry;
  return execute(context, { ...request, expect: trustedCommit }, offered).catch((error: unknown) => {
    if (hasCode(error, "E_CONFLICT")) guess.state = "wrong";
    throw error;
  });
}

export async function authorityState(context: Context, snapshot: Snapshot): Promise<AuthorityState> {
  if (setAsideBy(dirname(context.repo.commonDir))) return "degraded-readonly";
  try {
    const service = await serviceOf(context);
    if (service) return await service.state(snapshot.head, context.controllerToken);
    const session = await runningSession(context.keys, snapshot.head.chainId);
    if (session) return session.repository === context.repo.commonDir ? "ready" : "unavailable";
  } catch (error) {
    rethrowBug(error);
    return "unavailable";
  }
  return ownKeyState(context, snapshot);
}

/** `unavailable` when a valid key is kept here but is sealed or locked away; `degraded-readonly` when none is. */
export async function ownKeyState({ keys }: Context, { head, state }: Snapshot): Promise<AuthorityState> {
  const valid = activeKeys(await state.file("keys"));
  try {
    if (await keys.find(head.chainId, valid)) return "ready";
    return keys.list(head.chainId, "sealed").some((key) => valid.includes(key))
      ? "unavailable"
      : "degraded-readonly";
  } catch (error) {
    rethrowBug(error);
    return hasCode(error, "E_AUTHORITY_UNAVAILABLE") ? "unavailable" : "degraded-readonly";
  }
}

/** The receipt of the request that has already used `operationId`. */
export async function earlierReceipt(
  state: LedgerState,
  { operationId }: SigningOptions,
): Promise<Receipt | undefined> {
  return operationId === undefined
    ? undefined
    : (await state.get("operations", sha256(operationId)))?.receipt;
}

/** The outcome of a call that had nothing to sign. */
export const unsigned = (trustedCommit: string): Outcome => ({
  receipt: null,
  trustedCommit,
  replayed: false,
  warnings: [],
});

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
