// What the sandbox must keep from the command, because it holds more of the database than the view shows.
import { join } from "node:path";
import { serviceAddress } from "../../context/authority-route.js";
import type { Context } from "../../context/context.js";
import { listWorkTrees } from "../../git/worktrees.js";
import { parseAddress } from "../../rpc/address.js";
import type { Guarded } from "../../sandbox/reach.js";
import { copiesOfDatabase } from "./copies.js";
import type { Job } from "./job.js";

export async function guardedBy(context: Context, { record: own, manifest }: Job): Promise<Guarded> {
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
    copies: [
      ...workTrees,
      ...(repo.workTree ? [repo.workTree] : []),
      ...(await copiesOfDatabase(context, manifest.chainId)),
    ],
    sockets: address && "socket" in address ? [address.socket] : [],
  };
}
