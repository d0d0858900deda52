// Finds the layer of a setup in the cache, or has it made, and adds it to a view.
import { join } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { hashJson } from "../../base/hash.js";
import { ancestorsOf, isWithin } from "../../base/paths.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { readRecordFile } from "../../format/record-file.js";
import type { ErrorReport, SetupRecord } from "../../format/types.js";
import type { Objects } from "../../git/objects.js";
import { entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { chosenVariables } from "../../sandbox/environment.js";
import { runtimesOf } from "../../sandbox/runtimes.js";
import type { Additions } from "../../workspace/additions.js";
import { filesOf, type CacheLease } from "../../workspace/cache-lease.js";
import { sandboxPlace } from "../job/execute.js";
import type { Setup } from "../view/presets.js";
import { diversionsOf } from "./diversions.js";
import { setupScope, sourcesKey } from "./key.js";
import { makeLayer, optionsOf, SETUP_RECORD, type SetupRequest } from "./make.js";
import { rewriteMentions } from "./mentions.js";
import { setupVariables } from "./variables.js";

/** Package managers never drop what a project has stopped using, so after this long a setup starts without it. */
const DOWNLOADS_KEPT_MS = 30 * 24 * 60 * 60 * 1000;

export interface SetupLayer extends SetupRecord {
  setup: Setup;
  /** The setup key. */
  sources: string;
  /** Its entry in the cache, which stays as long as the lease. */
  directory: string;
  warnings: ErrorReport[];
}

export async function setupLayer(
  context: Context,
  lease: CacheLease,
  asked: SetupRequest,
): Promise<SetupLayer> {
  const { objects, env } = context.repo;
  const { setup, options, signal } = asked;
  const scope = setupScope(asked.scope);
  const runtimes = runtimesOf({ ...env, ...chosenVariables(env, options.env ?? []) });
  const keyOf = async (commit: string): Promise<string> =>
    sourcesKey(context.repo, await objects.treeOf(commit), scope, setup, runtimes);
  const sources = await keyOf(asked.commit);
  let request = { ...asked, scope };
  if (asked.unlanded !== undefined) {
    const { trustedCommit } = (await context.ledger.read()).head.entry;
    if ((await keyOf(trustedCommit)) === sources)
      request = { ...request, commit: trustedCommit, unlanded: undefined };
  }
  const machine = [
    process.platform,
    process.arch,
    !options.noSandbox && sandboxPlace(context),
    diversionsOf(env, optionsOf(request)),
    setupVariables(env, setup.command, optionsOf(request)).passed,
  ];
  const line = `${hashJson([setup.command, scope, machine]).slice(0, 16)}-`;
  const warnings: ErrorReport[] = [];
  const find = async (clashes: string[]): Promise<SetupLayer> => {
    // The code of a commit that was never trusted could spoil the downloads, so its layer hands nothing on.
    const key =
      (request.unlanded === undefined ? line : "") +
      hashJson([sources, request.unlanded ?? null, machine, clashes]);
    const make = async (draft: string): Promise<void> => {
      const earlier = await earlierSetup(context, lease, line, request);
      warnings.push(...(await makeLayer(context, { ...request, earlier }, draft)));
    };
    const { directory } = await lease.once("setups", key, make, signal);
    const record = recordOf(directory);
    const tracked =
      record.commit === asked.commit ? [] : await trackedAmong(objects, asked.commit, record.paths);
    if (tracked.length === 0) return { ...record, setup, sources, directory, warnings };
    // The layer would cover files that have been committed since.
    request = { ...asked, scope };
    return find([...clashes, ...tracked]);
  };
  return find([]);
}

const recordOf = (directory: string): SetupRecord =>
  readRecordFile("SetupRecord", join(directory, SETUP_RECORD), hints.pruneCaches())!;

/** The last used layer whose key starts with `line`, which stands for one command and the files that it may see. */
async function earlierSetup(
  { now }: Context,
  lease: CacheLease,
  line: string,
  { unlanded }: SetupRequest,
): Promise<SetupRequest["earlier"]> {
  const [entry] = await lease.take("setups", (series) => series.startsWith(line));
  const since = entry && recordOf(entry.directory).downloadsSince;
  if (!since) return undefined;
  // A check may have no network, so it takes downloads of any age.
  const isOld = Date.parse(now()) - Date.parse(since) > DOWNLOADS_KEPT_MS;
  return isOld && unlanded === undefined ? undefined : { directory: entry.directory, since };
}

async function trackedAmong(objects: Objects, commit: string, paths: readonly string[]): Promise<string[]> {
  const tree = await objects.treeOf(commit);
  const entries = await Promise.all(paths.map((path) => entryAt(objects, tree, path)));
  return paths.filter((_, index) => entries[index]);
}

/**
 * The layer's files are lent like those of `--provide`, which take precedence, and are never collected. What lies in
 * the way of a write path is left out, so that the agent's work there is.
 */
export function addLayer(
  additions: Additions,
  layer: SetupLayer,
  { atOwnPath }: { atOwnPath: boolean },
): string[] {
  const { provided, scope } = additions;
  const root = filesOf(layer.directory);
  const taken = provided.map(({ path }) => path);
  const paths = layer.paths.filter(
    (path) =>
      !taken.some((each) => isWithin(path, each)) &&
      !scope.writePaths.some((each) => isWithin(each, path)) &&
      !scope.hides(path),
  );
  const inside = taken.find((each) => paths.some((path) => isWithin(each, path)));
  if (inside !== undefined)
    throw new AwbsError(
      "E_USAGE",
      `${printable(inside)} lies in a directory that the setup makes.`,
      "Leave it out of --provide.",
    );
  for (const path of paths) provided.push({ path, source: join(root, path) });
  additions.layer = { root, madeFrom: layer.commit };
  if (atOwnPath) return paths;
  const lent = new Set(paths);
  const placed = layer.placed.filter((path) => [path, ...ancestorsOf(path)].some((each) => lent.has(each)));
  additions.afterCopy = (directory) => rewriteMentions(directory, placed, layer.place);
  return paths;
}
