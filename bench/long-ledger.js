import { randomUUID } from "node:crypto";
import { addChangeset } from "../dist/changeset/store.js";
import { openContext } from "../dist/context/context.js";
import { storeObjects } from "../dist/git/pack.js";
import { editTree } from "../dist/git/tree-walk.js";
import { changesBetween, changesetIdOf } from "../dist/rules/changes.js";

const AT_ONCE = 250;

/**
 * Grows a ledger to about `entries` with real views and applies, half of each, then packs it. They go straight
 * to the authority, which checks and signs each as usual, so that no workspace has to be written.
 */
export async function growLedger(place, entries) {
  const { repo, ledger, authority, now } = await openContext(place.dir, { env: place.world.env });
  for (let head = await ledger.head(); head.entry.sequence + 2 < entries; head = await ledger.head()) {
    const { trustedCommit: baseCommit, sequence } = head.entry;
    const [blobs, offered] = [repo.objects.batch(), repo.objects.batch()];
    const after = { mode: "100644", oid: blobs.add("blob", `${sequence}\n`) };
    await storeObjects(repo, blobs);
    const baseTree = await offered.treeOf(baseCommit);
    const cycle = async (_, index) => {
      const [viewId, path] = [randomUUID(), `grown/${index % 16}/${index}`];
      const scope = { read: [], write: [path], readGlob: [], writeGlob: [], hide: [] };
      await authority.execute({ name: "view-create", params: { viewId, baseCommit, scope } });
      const tree = await editTree(offered, baseTree, [{ path, after }]);
      const changesetId = changesetIdOf(head.chainId, viewId, await changesBetween(offered, baseTree, tree));
      const report = {
        status: "valid",
        changes: [],
        violations: [],
        skipped: [],
        message: null,
        metadata: {},
      };
      const { commit } = addChangeset(offered, tree, {
        formatVersion: 1,
        changesetId,
        viewId,
        baseCommit,
        collectedAt: now(),
        ...report,
      });
      await authority.execute({ name: "apply", params: { changesetId, commit, author: repo.user } }, offered);
    };
    await Promise.all(Array.from({ length: Math.min(AT_ONCE, (entries - sequence - 1) >> 1) }, cycle));
  }
  await repo.close();
  place.run("git", ["gc", "--quiet"], { timeout: undefined });
}

/** Peak memory in MB of the Node process that runs `git-awbs ARGS`. */
export function peakMemory(place, ...args) {
  const probe =
    "data:text/javascript,process.on('exit',()=>console.error('peak',process.resourceUsage().maxRSS))";
  const { status, stderr } = place.run("git-awbs", args, {
    env: { NODE_OPTIONS: `--import="${probe}"` },
    timeout: undefined,
  });
  if (status !== 0) throw new Error(stderr);
  return Math.round(Number(/peak (\d+)/.exec(stderr)[1]) / 1024);
}
