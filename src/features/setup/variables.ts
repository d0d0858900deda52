// Which variables of a run's `--env` its setup gets. Each of those is in the layer's key, so no other run gets what it
// shaped. The rest are for the agent, and may change from run to run without a new setup.
import type { RunOptions } from "../../format/types.js";
import { chosenVariables, isAllowed } from "../../sandbox/environment.js";

/** Those that package managers and compilers read by themselves. */
const FOR_TOOLS =
  /^((npm|NPM|YARN|PNPM|COREPACK|BUN|NODE|PLAYWRIGHT|PIP|UV|POETRY|CARGO|CGO|MAVEN|GRADLE|GIT_SSL|XDG)_\w+|GO[A-Z\d]+|\w*FLAGS|CC|CXX|HOME|PATH)$/;

export function setupVariables(
  host: NodeJS.ProcessEnv,
  command: string,
  { env = [], noSandbox }: RunOptions,
): { passed: NodeJS.ProcessEnv; withheld: string[] } {
  const words = new Set(command.match(/\w+/g));
  // Without the sandbox a setup inherits every variable, so none can be kept from it.
  const isPassed = (name: string): boolean =>
    noSandbox || words.has(name) || FOR_TOOLS.test(name) || isAllowed(name);
  const chosen = Object.entries(chosenVariables(host, env));
  return {
    passed: Object.fromEntries(chosen.filter(([name]) => isPassed(name))),
    withheld: chosen.map(([name]) => name).filter((name) => !isPassed(name)),
  };
}
