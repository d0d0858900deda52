// The network of a sandboxed job, and the report of what it reached and was refused.
import { AwbsError } from "../../base/errors.js";
import { listSome, shellWord } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import type { ErrorReport, RefusedHost, RunOptions } from "../../format/types.js";
import { chosenVariables } from "../../sandbox/environment.js";
import { parseAllowedHost, publishedText } from "../../sandbox/network/hosts.js";
import { startNamespace, type Namespace } from "../../sandbox/network/namespace.js";
import { openNetwork } from "../../sandbox/network/network.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";
import type { Stage } from "../job-plan/stage.js";

const MOST_NAMED = 20;
const namespaces = new WeakMap<Stage, Namespace>();

export function checkNetworkOptions(options: RunOptions): void {
  const { noSandbox, hostNetwork, noNetwork, allowHost = [], publish = [] } = options;
  const given = { "--no-network": noNetwork, "--allow-host": allowHost.length, "--publish": publish.length };
  const [flag] = Object.entries(given).find(([, value]) => value) ?? [];
  if (flag && (noSandbox || hostNetwork)) {
    const other = noSandbox ? "--no-sandbox" : "--host-network";
    const message = `${flag} needs a network of the command's own, and with ${other} it has this machine's.`;
    throw new AwbsError("E_USAGE", message, "Leave out one of the two.");
  }
  allowHost.forEach(parseAllowedHost);
}

/** A namespace takes as long to start as a view to fill, so a run asks for it first and the two overlap. */
export function namespaceFor({ repo }: Context, options: RunOptions, stage: Stage): Namespace | undefined {
  if (options.noSandbox || options.hostNetwork || process.platform !== "linux") return undefined;
  const namespace = namespaces.get(stage) ?? startNamespace(repo.env);
  if (!namespaces.has(stage)) stage.defer(() => namespace.close());
  namespaces.set(stage, namespace);
  return namespace;
}

export async function addNetwork(context: Context, job: Job, plan: SandboxPlan): Promise<void> {
  const { kind, options, stage } = job;
  if (options.noSandbox || options.hostNetwork) return void (plan.network = "host");
  const allowed = [...(options.allowHost ?? []), ...plan.openings.allowHost].map(parseAllowedHost);
  const closed = options.noNetwork ?? false;
  // A run gets the proxy even if no host is allowed, so that its user learns what was refused.
  if (closed && allowed.length === 0 && kind !== "run") return;
  const { env } = context.repo;
  const network = await openNetwork({
    rules: { allowed, closed },
    publish: (kind === "run" && options.publish) || [],
    env: { ...env, ...chosenVariables(env, options.env ?? []) },
    namespace: namespaceFor(context, options, stage),
    defer: stage.defer,
  });
  plan.network = network;
  plan.env.MAVEN_OPTS = mavenProxyOptions(new URL(network.env.https_proxy!));
  const { published, refused } = network.report;
  plan.notices.push(...published.map((port) => `Publishing ${publishedText(port)}`));
  plan.afterwards.push(() => refused.length > 0 && plan.warnings.push(refusalWarning(refused)));
}

/** Maven ignores the proxy variables. It takes Java's properties instead, and from 3.9 on only when it is told to. */
const mavenProxyOptions = ({ hostname, port }: URL): string =>
  ["http", "https"]
    .map((scheme) => `-D${scheme}.proxyHost=${hostname} -D${scheme}.proxyPort=${port}`)
    .concat("-Daether.connector.http.useSystemProperties=true")
    .join(" ");

function refusalWarning(refused: readonly RefusedHost[]): ErrorReport {
  const flags = new Set(refused.slice(0, MOST_NAMED).map(({ allowHost }) => shellWord(allowHost)));
  const hosts = refused.map(({ host, reason }) => `${host} (${reason})`);
  return new AwbsError(
    "E_HOST_REFUSED",
    `The sandbox refused to connect to ${listSome(hosts, MOST_NAMED)}.`,
    `If the command should reach that, add ${Array.from(flags, (host) => `--allow-host ${host}`).join(" ")}`,
  ).toJSON();
}
