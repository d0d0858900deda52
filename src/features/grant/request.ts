// An agent's request is only noted. Its paths are not looked up, so the answer tells nothing of files outside the view.
import { AwbsError } from "../../base/errors.js";
import { canonicalJson } from "../../base/hash.js";
import { limitError } from "../../base/limits.js";
import { tidyMessage } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { repositoryPath } from "../../context/user-paths.js";
import type { ScopeRequest, ViewRequestOptions, ViewRequestResult } from "../../format/types.js";
import { toContractPath } from "../../scope/scope.js";
import { liveView } from "../agent-tools/live-view.js";
import { openRequests } from "./open-requests.js";

const MOST_REQUESTS = 20;

export async function addRequest(
  context: Context,
  { read = [], write = [], reason = "", ...where }: ViewRequestOptions,
): Promise<ViewRequestResult> {
  if (read.length + write.length === 0)
    throw new AwbsError("E_USAGE", "The request names no path.", "Give `--read PATH` or `--write PATH`.");
  const { repo, registry } = context;
  const { record, view } = await liveView(context, where);
  const { viewId, scope } = view.contract;
  const start = { repo, workspace: record.path, prefix: context.workspace ? context.prefix : "" };
  const inView = (typed: string): string => toContractPath(repositoryPath(start, typed));
  const request: ScopeRequest = {
    read: [...new Set(read.map(inView))],
    write: [...new Set(write.map(inView))],
    reason: tidyMessage(reason) || null,
    time: context.now(),
  };
  const pathsOf = (one: ScopeRequest): string => canonicalJson([one.read, one.write]);
  return repo.writeLock.hold(async () => {
    const current = registry.require(record.path);
    const others = openRequests(current, scope).filter((earlier) => pathsOf(earlier) !== pathsOf(request));
    const requests = openRequests({ ...current, requests: [...others, request] }, scope);
    if (requests.length > MOST_REQUESTS)
      throw limitError(
        "The number of open requests",
        MOST_REQUESTS,
        "Wait until the controller has granted some.",
      );
    registry.save({ ...current, requests });
    return { viewId, requests };
  });
}
