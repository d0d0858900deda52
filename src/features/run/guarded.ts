// What the sandbox must keep from the command, because it holds more of the database than the view shows.
import { join } from "node:path";
import { serviceAddress } from "../../context/authority-route.js";
import type { Context } from "../../context/context.js";
import type { WorkspaceRecord } from "../../format/types.js";
import { listWorkTrees } from "../../git/worktrees.js";
import { parseAddress } from "../../rpc/address.js";
import type { Guarded } from "../../sandbox/reach.js";

export function guardedBy(context: Context, own: WorkspaceRecord): Guarded {
  const { repo, registry, home } = context;
  const workTrees = listWorkTrees(repo).map(({ path }) => path);
  const others = registry.all().filter(({ path }) => path !== own.path);
  const service = serviceAddress(context);
  const address = service === undefined ? undefined : parseAddress(service);
  return {
    sealed: [
      repo.commonDir,
      home,
      ...workTrees.map((path) => join(path, ".awbs")),
      ...others.map(({ path }) => path),
    ],
    workTrees: repo.workTree ? [...workTrees, repo.workTree] : workTrees,
    sockets: address && "socket" in address ? [address.socket] : [],
  };
}
