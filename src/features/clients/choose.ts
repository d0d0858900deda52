// Which profiles a run gets: those that it names, and the one that follows from the name of its program.
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Context } from "../../context/context.js";
import type { RunOptions } from "../../format/types.js";
import { listWorkTrees } from "../../git/worktrees.js";
import { existing } from "../../sandbox/existing.js";
import { searchPath } from "../../sandbox/toolchains.js";
import { isInside } from "../../system/files.js";
import { findProgram } from "../../system/programs.js";
import type { MakeViewOptions } from "../view/terms.js";
import { clientsOf, KNOWN_CLIENTS, type KnownClient } from "./known.js";

export interface Choice<Options> {
  /** With the chosen profile, and the program's whole path, so that no file of the view can take its place. */
  options: Options;
  client?: KnownClient;
  notice?: string;
}

export function chooseProfile<Options extends RunOptions>(
  context: Context,
  options: Options,
): Choice<Options> {
  const [typed = "", ...args] = options.command ?? [];
  const client = KNOWN_CLIENTS.find(({ agent }) => agent === basename(typed));
  if (!client || options.noProfile || options.profile?.includes(client.profile)) return { options };
  const found = typed.includes("/") ? typed : findProgram(context.repo.env, typed);
  if (found === undefined) return { options };
  const program = installedProgram(context, found);
  if (!program) {
    const notice = `This ${client.agent} is not a program on PATH outside the repository, so it gets no profile. To give it your login, add --profile ${client.profile}.`;
    return { options, notice };
  }
  return {
    options: {
      ...options,
      profile: [client.profile, ...(options.profile ?? [])],
      command: [program, ...args],
    },
    client,
    notice: `Using the ${client.profile} profile and instructions. Give --no-profile to run without them.`,
  };
}

/** A program that an agent could have written must not get the user's login by its name alone. */
function installedProgram({ repo, registry }: Context, path: string): string | undefined {
  const [directory] = isAbsolute(path) ? existing(dirname(path)) : [];
  const [real] = existing(path);
  if (!directory || !real || !searchPath(repo.env).includes(directory)) return undefined;
  const views = [
    repo.workTree ?? [],
    ...[...listWorkTrees(repo), ...registry.all()].map((each) => each.path),
  ];
  const home = existing(repo.env.HOME)[0];
  // Where the home directory is the work tree, the view stands elsewhere.
  const isInView = views
    .flat()
    .some((top) => top !== home && (isInside(directory, top) || isInside(real, top)));
  return isInView ? undefined : join(directory, basename(path));
}

/** What the run's clients need in the view. In the sandbox a profile gives its client our server and instructions. */
export function agentTerms(context: Context, given: RunOptions): Partial<MakeViewOptions> {
  const { options, client } = chooseProfile(context, given);
  const clients = clientsOf(options).map(({ agent }) => agent);
  const agent = options.agent ?? (options.noSandbox ? client?.agent : undefined);
  const hasServer = !options.noSandbox && agent !== undefined && clients.includes(agent);
  return { clients, ...(agent && { agent }), ...(hasServer && { mcp: false }) };
}
