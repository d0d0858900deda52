// Runs a setup command, and moves the ignored files that it made into a new layer.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { parentOf, directoriesOf, ancestorsOf } from "../../base/paths.js";
import { listSome, printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { ErrorReport, RunOptions, ScopeRules, SetupRecord } from "../../format/types.js";
import { openedPaths } from "../../sandbox/profiles.js";
import { homeOf } from "../../sandbox/reach.js";
import { Scope } from "../../scope/scope.js";
import { isInside, makeDirectory, realPath } from "../../system/files.js";
import { removeOwnTree } from "../../system/trash.js";
import { filesOf } from "../../workspace/cache-lease.js";
import { Layers } from "../../workspace/layers.js";
import { scanWorkspace } from "../../workspace/scan.js";
import { runDetached, type DetachedResult } from "../job/detached.js";
import { copyDownloads, downloadsOf } from "../job/downloads.js";
import { workingDirectoryOf, sandboxPlace } from "../job/execute.js";
import { stageLease } from "../job/files.js";
import type { Job } from "../job-plan/job.js";
import { withStage } from "../job-plan/stage.js";
import { endOfLog } from "../run-record/log-tail.js";
import type { Setup } from "../view/presets.js";
import { keepCargoSources } from "./cargo-sources.js";
import { surveyLayer } from "./mentions.js";
import { keepDownloads, moveOut } from "./move-out.js";
import { registrySettings, secretsAmong, type RegistrySettings } from "./registries.js";
import { setupVariables } from "./variables.js";

export const SETUP_RECORD = "setup.json";
const LINES_IN_ERROR = 20;

export interface SetupRequest {
  setup: Setup;
  commit: string;
  scope: ScopeRules;
  /**
   * Set for a commit that was never trusted: its branch, or else its tree. Its code could have spoiled the layer, so
   * only a request with the same value shares that.
   */
  unlanded?: string | undefined;
  /** Of these the setup gets the network, the paths and some of the variables, but no profile. */
  options: RunOptions;
  /** Used in place of `options` when the commit is trusted. */
  trustedOptions?: RunOptions;
  signal?: AbortSignal | undefined;
  /** The layer with whose downloads the setup starts, and the time of the oldest. */
  earlier?: { directory: string; since: string } | undefined;
}

export const optionsOf = ({ unlanded, options, trustedOptions }: SetupRequest): RunOptions =>
  (unlanded === undefined && trustedOptions) || options;

/** Returns warnings. */
export function makeLayer(context: Context, request: SetupRequest, draft: string): Promise<ErrorReport[]> {
  const { repo } = context;
  const { setup, commit, scope, unlanded, signal, earlier } = request;
  const given = optionsOf(request);
  const { noSandbox = false, noNetwork = false, hostNetwork = false, allowHost = [] } = given;
  const { passed, withheld } = setupVariables(repo.env, setup.command, given);
  // The ledger must not hand out the user's tokens, so a preset's setup needs this machine's consent.
  const withTokens =
    repo.config.isOn("awbs.setuptokens", setup.isOwn) && (setup.isOwn || unlanded === undefined);
  const registries = registrySettings(repo.env, homeOf(repo.env), { withTokens });
  const secrets = [...registries.secrets, ...secretsAmong(passed)];
  const { allowRead, allowWrite } = openedPaths(repo.env, given);
  // What is opened in the work tree may be hidden from the next view that gets the layer.
  const outside = (paths: string[]): string[] =>
    paths.filter((path) => !isInside(realPath(path), sandboxPlace(context)));
  const options: Job["options"] = {
    command: ["/bin/sh", "-c", setup.command],
    files: "copy",
    noSandbox,
    noNetwork,
    hostNetwork,
    allowHost,
    allowRead: outside(allowRead),
    allowWrite: outside(allowWrite),
    env: Object.entries({ ...(!noSandbox && registries.variables), ...passed }).map((pair) => pair.join("=")),
  };
  const fillHome = async ({ home, stage }: Job): Promise<void> => {
    // The rest of the stage may be deleted in the background, but no token outlasts the command.
    if (secrets.length > 0) stage.defer(() => removeOwnTree(home));
    for (const [path, text] of registries.files) {
      makeDirectory(dirname(join(home, path)), 0o700);
      writeFileSync(join(home, path), text, { mode: 0o600 });
    }
    if (earlier)
      for (const kind of ["home", "caches"] as const) await copyDownloads(earlier.directory, home, kind);
  };
  repo.onProgress({ task: `Setting up: ${setup.command}` });
  return withStage(context, async (stage) => {
    // The cached sources must be older than what the setup builds, or a mounted view would build it all again.
    if (!noSandbox && process.platform === "linux")
      await Layers.of(repo, stageLease(context, stage), new Scope(scope)).show(
        await repo.objects.treeOf(commit),
      );
    const additions = { provided: [], written: new Map(), scope: new Scope(scope) };
    const terms = { commit, scope, additions, options, stage, attachment: { signal }, before: fillHome };
    const ended = await runDetached(context, { kind: "setup", ...terms });
    hideInLog(ended.log, secrets);
    if (ended.run.exitStatus !== 0 || ended.interrupted) throw setupFailed(setup, ended, withheld);
    const downloadsSince = unlanded === undefined ? (earlier?.since ?? context.now()) : undefined;
    return harvest(context, ended, { draft, secrets, downloadsSince, registries });
  });
}

/** The log of a check's setup may become an agent's feedback. */
function hideInLog(log: string, secrets: readonly string[]): void {
  if (secrets.length === 0) return;
  const hide = (text: string, secret: string): string =>
    text.replaceAll(Buffer.from(secret).toString("latin1"), "***");
  writeFileSync(log, secrets.reduce(hide, readFileSync(log, "latin1")), "latin1");
}

function setupFailed(
  { command }: Setup,
  { run, interrupted, log, network }: DetachedResult,
  withheld: string[],
): AwbsError {
  const how = interrupted ? `was interrupted by ${interrupted}` : `exited with status ${run.exitStatus}`;
  const output = endOfLog(log, LINES_IN_ERROR);
  const refused = (network?.refused ?? []).map(({ host }) => host);
  const advice = [
    `The whole output is in ${printable(log)}.`,
    refused.length > 0 && `It could not reach ${listSome(refused)}, which --allow-host would allow.`,
    withheld.length > 0 &&
      `It did not get ${listSome(withheld)} from --env. If it needs one, start its command with \`export NAME;\`.`,
  ];
  return new AwbsError(
    "E_SETUP_FAILED",
    `The setup \`${printable(command)}\` ${how}, so nothing of it was kept.\n${output.replace(/^/gm, "  ")}`.trimEnd(),
    advice.filter(Boolean).join(" "),
    { log, run, output },
  );
}

interface Harvest {
  draft: string;
  secrets: readonly string[];
  /** Undefined if no later setup may start with the downloads. */
  downloadsSince: string | undefined;
  registries: RegistrySettings;
}

async function harvest(
  context: Context,
  { job, log, run }: DetachedResult,
  { draft, secrets, downloadsSince, registries }: Harvest,
): Promise<ErrorReport[]> {
  const { repo, registry } = context;
  const { record, manifest, home } = job;
  const { baseCommit: commit, scope } = manifest;
  const baseline = registry.baseline(record.viewId)!;
  const { passedOver, suspects } = await scanWorkspace(repo, {
    record,
    baseline,
    baseTree: await repo.objects.treeOf(commit),
    // With nothing writable, the ignore rules are those of the commit, and no write path lifts one.
    scope: new Scope({ ...scope, read: scope.write, readGlob: scope.writeGlob, write: [], writeGlob: [] }),
  });
  const paths = passedOver.filter(({ reason }) => reason === "ignored").map(({ path }) => path);
  makeDirectory(filesOf(draft));
  for (const path of paths) await moveOut(record.path, filesOf(draft), path);
  await keepDownloads(home, draft);
  await keepCargoSources(registries, draft);

  const place = workingDirectoryOf(context, job);
  const { leak, placed } = surveyLayer(filesOf(draft), place, secrets);
  const leakIn = (root: string): string | undefined =>
    secrets.length > 0 ? surveyLayer(root, place, secrets).leak : undefined;
  const leaked = leak ?? leakIn(downloadsOf(draft));
  if (leaked !== undefined) {
    throw new AwbsError(
      "E_SETUP_FAILED",
      `The setup wrote a token of yours into ${printable(leaked)}, where an agent could read it, so nothing of it was kept.`,
      "End the setup command by deleting that file.",
      { log, run: { ...run, exitStatus: 1 } },
    );
  }
  if (downloadsSince) {
    await keepDownloads(home, draft, "caches");
    // The layer works without them, so a token there is no reason to refuse it.
    if (leakIn(downloadsOf(draft, "caches")) !== undefined) removeOwnTree(downloadsOf(draft, "caches"));
  }
  const made: SetupRecord = {
    formatVersion: 1,
    commit,
    place,
    paths,
    placed,
    ...(downloadsSince && { downloadsSince }),
  };
  writeFileSync(join(draft, SETUP_RECORD), JSON.stringify(made));
  return notKept(
    baseline.map(({ path }) => path),
    [...suspects.keys()],
  );
}

/** Names the new files that no rule ignores, each by its topmost new directory. */
function notKept(tracked: readonly string[], touched: readonly string[]): ErrorReport[] {
  const known = new Set([...tracked, ...directoriesOf(tracked), ""]);
  const tops = touched.flatMap(
    (path) =>
      [path, ...ancestorsOf(path)].find((each) => !known.has(each) && known.has(parentOf(each))) ?? [],
  );
  if (tops.length === 0) return [];
  const message = `The setup made ${listSome([...new Set(tops)])}, which Git does not ignore, so no view gets that.`;
  return [
    { code: "E_SETUP_FAILED", message, hint: "If a view needs it, add it to .gitignore and land that." },
  ];
}
