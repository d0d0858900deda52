// Says, before a client starts, what its settings name and its sandbox lacks. A client would pass over it in silence,
// even where it is a hook that guards the user.
import { dirname, relative } from "node:path";
import { isWithin } from "../../base/paths.js";
import { printable, shellWord } from "../../base/text.js";
import { isLoopback, parseAllowedHost } from "../../sandbox/network/hosts.js";
import type { Reach } from "../../sandbox/reach.js";
import { accessAt, isBlank } from "../../sandbox/rules.js";
import { isInside, lstat, realPath } from "../../system/files.js";
import type { ProjectFiles } from "../agent-setup/project-files.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";
import type { Unmet } from "./needs.js";
import type { StandIn } from "./stand-in.js";

interface Sandbox {
  reach: Reach;
  env: NodeJS.ProcessEnv;
  job: Job;
  plan: SandboxPlan;
  standIn: StandIn;
  project: ProjectFiles;
  checkout: string;
  warn(message: string, hint: string): void;
}

export async function reportUnmet(title: string, unmet: Unmet, sandbox: Sandbox): Promise<void> {
  const { env, warn } = sandbox;
  const report = (what: string, file: string, hint: string): void =>
    warn(
      `${title} will not find ${printable(what)} in the sandbox, though ${printable(file)} names it.`,
      hint,
    );
  for (const [path, file] of unmet.paths) {
    const remedy = await remedyFor(isInside(path, sandbox.checkout) ? path : realPath(path), sandbox);
    if (remedy) report(path, file, remedy);
  }
  for (const [name, file] of unmet.variables)
    if (env[name] === undefined) report(`$${name}`, file, add("--env", name));
  for (const [host, file] of unmet.servers) {
    if (!canReach(host, sandbox)) report(`the server ${host}`, file, add("--allow-host", host));
  }
  for (const [message, hint] of unmet.others) warn(message, hint);
}

function canReach(server: string, { job, plan }: Sandbox): boolean {
  const { host, port } = parseAllowedHost(server);
  const { noNetwork, allowHost = [] } = job.options;
  if (plan.network === "host" || !(noNetwork || isLoopback(host))) return true;
  const isSameHost = (other: string): boolean =>
    other === host ||
    (isLoopback(host) ? isLoopback(other) : other.startsWith("*") && host.endsWith(other.slice(1)));
  return [...allowHost, ...plan.openings.allowHost]
    .map(parseAllowedHost)
    .some((allowed) => isSameHost(allowed.host) && (allowed.port ?? port) === port);
}

const add = (flag: string, value: string): string => `Add \`${flag} ${printable(shellWord(value))}\`.`;

/** Undefined if the command can read `path`. */
async function remedyFor(path: string, sandbox: Sandbox): Promise<string | undefined> {
  const { reach, job, plan, standIn, project, checkout } = sandbox;
  if (checkout !== reach.home && isInside(path, checkout)) {
    const inProject = relative(checkout, path);
    if (inProject === "" || job.record.uncollected.some((added) => isWithin(inProject, added)))
      return undefined;
    if (project.scope.hides(inProject)) return "The view hides it. Stop hiding it if the client needs it.";
    if (!(await project.entry(inProject))) return add("--provide", path);
    return project.scope.shows(inProject) ? undefined : add("--read", path);
  }
  const rules = new Map(reach.rules.map((rule) => [rule.path, rule.access]));
  if (isInside(path, standIn.real)) {
    const isShown = plan.mounts.some(({ source }) => isInside(path, source));
    if (isShown || standIn.has(relative(standIn.real, path))) return undefined;
  } else if (!isBlank(accessAt(rules, path)) || rules.get(path) === "private") return undefined;
  // A server's program seldom works without the files beside it.
  const isProgram = lstat(path)?.isFile() && /\.([cm]?js|py)$/.test(path) && dirname(path) !== reach.home;
  return add("--allow-read", isProgram ? dirname(path) : path);
}
