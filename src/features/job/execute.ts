// From a filled workspace to a command that has run in it.
import { join } from "node:path";
import type { Context } from "../../context/context.js";
import type { ErrorReport, NetworkReport } from "../../format/types.js";
import { withoutGitLocation } from "../../git/run.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { allowedVariables, chosenVariables, pathsNamedIn } from "../../sandbox/environment.js";
import { launch, type Attachment, type Ended } from "../../sandbox/launch.js";
import { clearWayToMounts, fillHome } from "../../sandbox/private-home.js";
import { openingsOf } from "../../sandbox/profiles.js";
import { homeOf, planReach } from "../../sandbox/reach.js";
import { confined, unconfined, type Start } from "../../sandbox/script.js";
import { isInside } from "../../system/files.js";
import { chooseProfile } from "../clients/choose.js";
import { guardedBy } from "../job-plan/guarded.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";
import { addClients } from "./clients.js";
import { mountDownloads } from "./downloads.js";
import { addFeedback } from "./feedback.js";
import { mountWorkspace, showsDirectory } from "./files.js";
import { secureLoans } from "./loans.js";
import { addNetwork } from "./network.js";
import { guardOpenedInView } from "./opened-in-view.js";
import { makePipes } from "./pipes.js";
import { addViewSocket } from "./view-socket.js";

/** The features that add to a job's plan, in order. One that starts something stops it with `job.stage.defer`. */
const FEATURES: ((context: Context, job: Job, plan: SandboxPlan) => unknown)[] = [
  addClients,
  addViewSocket,
  addFeedback,
  guardOpenedInView,
  addNetwork,
  mountDownloads,
];

/** Where the command finds its view when the repository has no path that the view could take. */
const SPARE_PLACE = "/run/workspace";

/** Runs the command, with its output added to the file `log`. */
export type Execute = (
  log: string,
  attachment: Attachment,
) => Promise<Ended & { network?: NetworkReport; warnings: ErrorReport[] }>;

/** Does all that can be refused. A new run calls it before its view is signed. */
export async function planJob(context: Context, given: Job): Promise<Execute> {
  const { options, notice } =
    given.kind === "run" ? chooseProfile(context, given.options) : { ...given, notice: undefined };
  const job = { ...given, options };
  const { stage } = job;
  const host = context.repo.env;
  const pipes = makePipes(context, stage);
  const plan: SandboxPlan = {
    place: workingDirectoryOf(context, job),
    command: [...options.command],
    openings: openingsOf(host, options),
    env: {},
    mounts: [],
    overlays: [],
    flags: [],
    prelude: [],
    network: "none",
    checks: [],
    notices: notice ? [notice] : [],
    afterwards: [],
    warnings: [],
  };
  for (const addFeature of FEATURES) await addFeature(context, job, plan);
  const directory = join(plan.place, (await showsDirectory(context, job, job.prefix)) ? job.prefix : "");
  const chosen = { ...plan.env, ...chosenVariables(host, plan.openings.env) };
  const { script, env } = options.noSandbox
    ? { ...unconfined(directory, plan.command), env: withoutGitLocation(host) }
    : await confine(context, job, plan, { directory, chosen });
  await pipes;
  return async (log, attachment) => {
    const sandboxed = !options.noSandbox;
    const own = typeof plan.network === "string" ? undefined : plan.network;
    const started = {
      viewId: job.manifest.viewId,
      log,
      published: own?.report.published ?? [],
      notices: plan.notices,
      warnings: [...plan.warnings],
    };
    const variables = { ...env, ...chosen, ...own?.env };
    const start = { script, env: variables, host, stage: stage.directory, started, sandboxed };
    const ended = await launch(start, attachment);
    for (const finish of plan.afterwards)
      plan.warnings.push(...(await warningsOf(async () => void (await finish()))));
    return { ...ended, ...(own && { network: own.report }), warnings: plan.warnings };
  };
}

/** The view covers the work tree, so that whatever names the repository by its path finds the view. */
export function sandboxPlace({ repo }: Context): string {
  const { workTree, env } = repo;
  return workTree && !isInside(homeOf(env), workTree) ? workTree : SPARE_PLACE;
}

export const workingDirectoryOf = (context: Context, { options, record }: Job): string =>
  options.noSandbox || process.platform !== "linux" ? record.path : sandboxPlace(context);

async function confine(
  context: Context,
  job: Job,
  plan: SandboxPlan,
  { directory, chosen }: { directory: string; chosen: NodeJS.ProcessEnv },
): Promise<Start> {
  const { options, record, home, stage } = job;
  const { place, openings, mounts, flags, prelude, command, network } = plan;
  const host = context.repo.env;
  const allowed = allowedVariables(host);
  const places = options.out === undefined || isInside(record.path, place) ? [place] : [place, record.path];
  const reach = planReach(host, await guardedBy(context, job), openings, {
    network: network === "host",
    needed: pathsNamedIn(allowed),
    givenPath: chosenVariables(host, openings.env).PATH,
    // The policy names the command of a check or of a preset's setup, and the ledger opens no path.
    programs: [process.execPath, ...(job.kind === "run" ? command.slice(0, 1) : [])],
    places,
  });
  for (const check of plan.checks) await check({ reach, env: { ...allowed, ...chosen } });
  const searchPath = chosen.PATH ?? allowed.PATH!;
  secureLoans(context, job, reach.copies);
  fillHome(home, reach, searchPath);
  clearWayToMounts(home, reach, mounts);
  const view = (plan.view = await mountWorkspace(context, job, plan));
  const { script, env } = confined(
    { reach, view, directory, home, mounts, flags, network, stage: stage.directory, host },
    { prelude, command, path: searchPath },
  );
  return { script, env: { ...allowed, ...env } };
}
