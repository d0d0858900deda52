// Gives each agent client of a run its settings, its login, our instructions, our MCP server and our hook.
import { basename, dirname, join } from "node:path";
import { printable, shellWord } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { chosenVariables } from "../../sandbox/environment.js";
import { Scope } from "../../scope/scope.js";
import { instructionsText, serverEntry } from "../agent-setup/clients.js";
import { ProjectFiles } from "../agent-setup/project-files.js";
import { guardedBy } from "../job-plan/guarded.js";
import type { Job, SandboxPlan } from "../job-plan/job.js";
import type { KnownClient } from "./known.js";
import { SharedLogin } from "./login.js";
import { loginStore } from "./login-store.js";
import { ClientNeeds } from "./needs.js";
import { tableOf } from "./settings.js";
import { StandIn } from "./stand-in.js";
import { hasSettings } from "./trust.js";
import { reportUnmet } from "./unmet.js";

export async function equipClient(
  context: Context,
  job: Job,
  plan: SandboxPlan,
  { agent, profile, load }: KnownClient,
): Promise<void> {
  const { repo } = context;
  const { place, openings } = plan;
  const [client, { sealed, copies }] = await Promise.all([load(), guardedBy(context, job)]);
  const env = { ...repo.env, ...chosenVariables(repo.env, openings.env) };
  const opened = { read: [...openings.allowRead], write: [...openings.allowWrite] };
  const warn = (message: string, hint: string): void =>
    void plan.warnings.push({ code: "E_USAGE", message, hint });
  const standIn = new StandIn(client, { job, plan, env, guarded: [...sealed, ...copies], warn });
  standIn.mount(join(`${job.home}.conversations`, profile));

  const { baseCommit, scope } = job.manifest;
  const project = new ProjectFiles(repo, await repo.objects.treeOf(baseCommit), new Scope(scope));
  const checkout = repo.workTree ?? place;
  const needs = new ClientNeeds(standIn, openings, env, checkout);
  const server = serverEntry(["--workspace", place]);
  const needsTrust = await hasSettings(project, job.prefix, client.needTrust);
  await client.configure({
    standIn,
    needs,
    env,
    args: plan.command.slice(1),
    place,
    checkout,
    projectIn: (table) => tableOf(tableOf(table)[checkout] ?? tableOf(table)[dirname(repo.commonDir)]),
    mayTrustUnasked() {
      if (needsTrust)
        needs.report(
          `This project has settings for ${client.title}, and you have not told it to trust the project.`,
          `To trust it in every run, start \`${agent}\` once in ${printable(checkout)} and answer its question.`,
        );
      return !needsTrust;
    },
    instructions: job.options.agent === agent ? undefined : instructionsText(),
    server,
    editHook: `cd ${shellWord(place)} && ${server.command} agents check-edit`,
    projectFile: (path) => project.shownText(path),
    personalFile: (path) => project.personalText(path),
  });
  for (const access of ["read", "write"] as const) standIn.uncover(opened[access], access);
  plan.checks.push((sandbox) =>
    reportUnmet(client.title, needs.unmet, { ...sandbox, job, plan, standIn, project, checkout, warn }),
  );

  const login = new SharedLogin(client.login, loginStore(client.login, standIn), standIn.source);
  job.stage.defer(() => login.stop());
  login.start();
  plan.afterwards.push(() => login.finish());
  if (basename(plan.command[0]!) === agent) await login.awaitTurn(join(context.home, "renewals"), env);
}
