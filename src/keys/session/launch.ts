import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { AwbsError } from "../../base/errors.js";
import type { RpcReply } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { errorFrom } from "../../rpc/client.js";
import { packagePath } from "../../system/package.js";
import { processName } from "../../system/process-identity.js";

/** A shorter secret can occur in a variable by chance. */
const DISTINCTIVE_LENGTH = 8;

/** What the daemon reads from its standard input. */
export interface DaemonLaunch {
  /** The process that waits for the answer. */
  launcher: string;
  directory: string;
  home: string;
  recoverySecret: string;
  controllerToken: string;
}

/** Resolves once the daemon holds the keys. It does all of the work, so this process may die at any time. */
export async function launchDaemon(
  launch: Omit<DaemonLaunch, "launcher">,
  callerEnv: NodeJS.ProcessEnv,
): Promise<void> {
  // Any process of this user can read the daemon's environment, and the caller may have exported a secret.
  const reveals = (value = ""): boolean =>
    [launch.recoverySecret, launch.controllerToken].some(
      (secret) => secret.length >= DISTINCTIVE_LENGTH && value.includes(secret),
    );
  const env = Object.fromEntries(
    Object.entries(callerEnv).filter(([name, value]) => name !== "NODE_OPTIONS" && !reveals(value)),
  );
  const daemon = spawn(process.execPath, [packagePath("dist/features/serve/session-daemon.js")], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  // A daemon that does not start shows in the answer that it does not give.
  daemon.on("error", () => undefined).unref();
  daemon.stdin.on("error", () => undefined).end(JSON.stringify({ ...launch, launcher: processName() }));
  const answer = await text(daemon.stdout);
  if (!answer) {
    throw new AwbsError(
      "E_AUTHORITY_UNAVAILABLE",
      "The daemon ended before it was ready.",
      `No key is lost. ${hints.sessionStatus()}`,
    );
  }
  const { error } = JSON.parse(answer) as RpcReply;
  if (error) throw errorFrom(error);
}
