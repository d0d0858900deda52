// Who may call a method.
import { AwbsError } from "../base/errors.js";
import { loadSodium } from "../crypto/sodium.js";
import * as hints from "../hints/index.js";
import { serviceAddress } from "./authority-route.js";
import type { Context } from "./context.js";
import { requireNotSetAside } from "./rebuild-places.js";

export function requireOutsideWorkspace({ workspace }: Context): void {
  if (!workspace) return;
  throw new AwbsError(
    "E_UNAUTHORIZED",
    "That is the controller's command, and it does not run inside a workspace.",
    hints.agentCommands(),
  );
}

export function requireController(context: Context): void {
  requireNotSetAside(context.repo);
  requireOutsideWorkspace(context);
}

export function requireOwnKeys(context: Context): void {
  requireController(context);
  if (!serviceAddress(context)) return;
  throw new AwbsError(
    "E_USAGE",
    "This clone has awbs.authority set, so the key is with that service.",
    "Run the command in the service's repository, as its user.",
  );
}

export const ADMISSIONS = {
  /** Anyone. Called from a workspace, the method answers only for that view. */
  view(): void {},
  /** The controller, who only looks. */
  reads: requireOutsideWorkspace,
  /** The controller, who changes this clone without signing. */
  controls: requireController,
  /** The controller, with the token if a session or a service asks for one. */
  signs(context: Context): void {
    requireController(context);
    // With a token, another process signs.
    if (context.controllerToken !== undefined) return;
    // Both overlap the work that comes before the signature, and a process is cheaper to start while ours is small.
    context.repo.refs.warm();
    loadSodium().catch(() => undefined);
  },
  /** A controller that holds the keys itself, which a client of a service does not. */
  keys: requireOwnKeys,
} satisfies Record<string, (context: Context) => void>;

export type MethodAccess = keyof typeof ADMISSIONS;
