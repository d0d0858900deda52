import { FORMAT_VERSION, type ViewManifest } from "../format/types.js";
import type { Context } from "./context.js";

export function manifestOf(
  { ledger }: Context,
  { viewId, chainId, baseCommit, scope }: Pick<ViewManifest, "viewId" | "chainId" | "baseCommit" | "scope">,
): ViewManifest {
  const { cloneId } = ledger.pins.find()!;
  return { formatVersion: FORMAT_VERSION, viewId, chainId, cloneId, baseCommit, scope };
}
