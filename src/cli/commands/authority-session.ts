import type { AuthoritySessionStatusResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { readSecretInput, RECOVERY_SECRET_FLAG, recoverySecretFrom } from "../secrets.js";
import { usageError } from "../syntax.js";
import { fields, green, hint, yellow, type Lines } from "../text.js";

const START = "authority session start";

function sessionLines({
  session,
  authority,
  pid,
  socket,
  repository,
  startedAt,
}: AuthoritySessionStatusResult): Lines {
  if (session === "none") return [`No session is running. The authority is ${authority}.`];
  if (session === "sealed") {
    return [
      [yellow("The key is sealed, and no session is running."), ` The authority is ${authority}.`],
      hint(hints.startOrRecoverSession()),
    ];
  }
  return [
    [green("A session holds the key."), " Commands that sign need --control-token-stdin."],
    ...fields({ process: String(pid), repository, socket, started: startedAt }),
  ];
}

/** No message repeats the input, as that of `JSON.parse` would. */
function parseSecrets(input: string): { recoverySecret: string; controllerToken: string } {
  try {
    const { recoverySecret, controllerToken, ...others } = JSON.parse(input);
    if (Object.keys(others).length === 0) return { recoverySecret, controllerToken };
  } catch {
    // The error below says what is expected.
  }
  throw usageError('Standard input must be {"recoverySecret": "…", "controllerToken": "…"}.', START);
}

const start = command({
  name: START,
  method: "startSession",
  details:
    "From then on, each command that signs needs --control-token-stdin. A key that is sealed already is opened with the recovery secret, and never written out.",
  flags: {
    controlStdin: {
      type: "boolean",
      description: 'Read {"recoverySecret", "controllerToken"} as JSON from standard input',
    },
  },
  examples: [[`${START} --control-stdin < secrets.json`, "Keep the key from other processes of this user"]],
  async run({ open, flags, terminal }) {
    if (!flags.controlStdin) throw usageError("--control-stdin is missing.", START);
    terminal.stopProgress();
    const secrets = parseSecrets(await readSecretInput("The secrets, as one line of JSON", false));
    return (await open()).startSession(secrets);
  },
  render: sessionLines,
});

const status = command({
  name: "authority session status",
  method: "sessionStatus",
  examples: [["authority session status --json", "`authority` is `unavailable` after a crash"]],
  render: sessionLines,
});

const stop = command({
  name: "authority session stop",
  method: "stopSession",
  takesToken: true,
  examples: [
    ["authority session stop --control-token-stdin --keep-sealed", "Stop, and leave no key in the clear"],
  ],
  render: sessionLines,
});

const recover = command({
  name: "authority session recover",
  method: "recoverSession",
  details: "A wrong secret changes nothing.",
  flags: RECOVERY_SECRET_FLAG,
  examples: [["authority session recover --recovery-secret-stdin", "Sign without a session again"]],
  async run(invocation) {
    const secret = await recoverySecretFrom(invocation);
    return (await invocation.open()).recoverSession(secret);
  },
  render: sessionLines,
});

export const sessionCommands = [start, status, stop, recover];
