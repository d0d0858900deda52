import type { InitResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { id } from "../render.js";
import { dim, fields, green, hint, type Lines } from "../text.js";

export function startLines({
  chainId,
  trustedCommit,
  protectedBranch,
  authority,
  created,
  hooks,
  follow,
  next = [],
}: InitResult): Lines {
  if (!chainId)
    return [
      "The repository has no commit yet, so the chain has not started.",
      hint(hints.commitThenBootstrap()),
    ];
  return [
    created ? green("Started the chain.") : "The chain has already started.",
    ...fields({
      chain: chainId,
      trusted: [id(trustedCommit!), ` on ${protectedBranch}`],
      follows: follow,
      authority,
      hooks,
    }),
    next.length > 0 && "Next:",
    ...next.flatMap(({ purpose, command: line }) => [dim(`  # ${purpose}`), `  ${line}`]),
  ];
}

const init = command({
  name: "init",
  method: "init",
  details:
    "Runs `git init` if need be, makes a signing key in AWBS_HOME, starts the chain at HEAD, and installs the hooks. It is safe to repeat.",
  examples: [
    ["init", "Protect the current branch from its current commit on"],
    ["init --follow origin/main", "Work by pull request: main moves only when the host moves it"],
  ],
  run: async ({ open }, options) => (await open({ create: true })).init(options),
  render: startLines,
});

export const commands = [init];
