// Judges an edit before an agent's client makes it, so that the agent hears of its scope at once.
import { AwbsError } from "../../base/errors.js";
import { isReserved } from "../../base/paths.js";
import { listSome } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { AgentsCheckEditOptions, PathReason, ScopeRules } from "../../format/types.js";
import { OUTSIDE_SCOPE, READ_ONLY } from "../../scope/reasons.js";
import { IgnoreRules } from "../../workspace/ignore-rules.js";
import { isPersonalFile } from "../../workspace/personal-files.js";
import { liveView } from "./live-view.js";

export async function requireEditable(context: Context, options: AgentsCheckEditOptions): Promise<void> {
  const { files, baseTree, resolve } = await liveView(context, options);
  const { scope } = files;
  const ignoreRules = new IgnoreRules(context.repo, files.root, baseTree, scope);
  const violations: PathReason[] = [];
  for (const path of options.paths.filter((typed) => !isReserved(typed)).map((typed) => resolve(typed))) {
    if (scope.canWrite(path) || isPersonalFile(path) || files.isHosts(path)) continue;
    // What is ignored is never collected, so it cannot break the contract.
    if (await ignoreRules.ignores(path, false)) continue;
    violations.push({ path, reason: scope.shows(path) ? READ_ONLY : OUTSIDE_SCOPE });
  }
  if (violations.length === 0) return;
  throw new AwbsError(
    "E_SCOPE_VIOLATION",
    `This view may not change ${listSome(violations.map(({ path, reason }) => `${path || "."} (${reason})`))}. ${writeScope(scope.rules)}`,
    "Work within that scope. If the job needs more, ask for it with the request_scope tool, and say why.",
    { violations },
  );
}

function writeScope({ write, writeGlob }: ScopeRules): string {
  const named = [...write, ...writeGlob];
  return named.length > 0 ? `Its write scope is ${listSome(named, 20)}.` : "Its write scope is empty.";
}
