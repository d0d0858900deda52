import { count } from "../../base/text.js";
import { command } from "../command.js";
import { findingLines, findingsFailure, id, pathLines } from "../render.js";
import { green } from "../text.js";
import { keyCommands } from "./authority-keys.js";
import { sessionCommands } from "./authority-session.js";
import { chainFields } from "./ledger.js";

const verify = command({
  name: "authority verify",
  method: "verifyAuthority",
  details: "It repairs nothing.",
  examples: [["authority verify", "Exit 1 if a mirror disagrees with the ledger"]],
  render: (result) => [
    [green("The ledger verifies."), ` The authority is ${result.authority}.`],
    ...chainFields(result),
    ...findingLines(result.findings),
  ],
  failure: findingsFailure,
});

const repairMirrors = command({
  name: "authority repair-mirrors",
  method: "repairMirrors",
  examples: [["authority repair-mirrors", "Bring back refs/notes/awbs after a fetch of the ledger alone"]],
  render: ({ repaired }) =>
    repaired.length === 0
      ? ["The mirrors are right."]
      : [green(`Repaired ${count(repaired.length, "ref")}:`), ...pathLines(repaired)],
});

const serve = command({
  name: "authority serve",
  method: "serveAuthority",
  details:
    "Run it as a user of its own, who owns the repository and the key. Whoever can connect is a controller; " +
    "with --control-token-stdin, only those who also know the token. SIGTERM stops it once the requests under way are done.",
  takesToken: true,
  examples: [
    ["authority serve --socket /run/git-awbs/db.sock", "Serve the users of this user's group"],
    ["authority serve --stdio", "What a client starts through SSH"],
  ],
  async run({ open, terminal, json }, options) {
    terminal.stopProgress();
    const { chainId, socket, closed, close } = await (
      await open({ onProgress: () => undefined })
    ).serveAuthority(options);
    for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => void close());
    if (socket && json) terminal.printJson({ ok: true, chainId, socket });
    else if (socket) terminal.print([[green("Serving"), " chain ", id(chainId), ` on ${socket}`]]);
    await closed;
    return null;
  },
  render: () => [],
});

export const commands = [verify, repairMirrors, serve, ...keyCommands, ...sessionCommands];
