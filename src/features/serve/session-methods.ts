import { setTimeout as sleep } from "node:timers/promises";
import { AwbsError, catching, rethrowBug } from "../../base/errors.js";
import type { Context } from "../../context/context.js";
import { method, RECOVERY_SECRET } from "../../context/method.js";
import { authorityState } from "../../context/signing.js";
import { cleanSecret } from "../../crypto/secret.js";
import type { AuthoritySessionStatusResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { sealedError } from "../../keys/files.js";
import { runningSession, sessionChain } from "../../keys/session/record.js";
import { pidOf, processState } from "../../system/process-identity.js";

const SOUND_LENGTH = 16;
const EXIT_WAIT_MS = 5000;

async function describe(context: Context): Promise<AuthoritySessionStatusResult> {
  const { keys, ledger } = context;
  const chainId = sessionChain(context.ledger);
  const record = await runningSession(keys, chainId);
  const authority = await ledger.read().then(
    (snapshot) => authorityState(context, snapshot),
    (error: unknown) => (rethrowBug(error), "unavailable" as const),
  );
  const isSealed = authority === "unavailable" && keys.sealed(chainId) !== undefined;
  return {
    session: record ? "running" : isSealed ? "sealed" : "none",
    authority,
    pid: record ? pidOf(record.process) : null,
    socket: record?.socket ?? null,
    repository: record?.repository ?? null,
    startedAt: record?.startedAt ?? null,
  };
}

/** Moves the key into a daemon, and leaves it on disk only under `recoverySecret`. A sealed key is opened with it. */
export const startSession = method({
  summary: "Move the key into a daemon, and seal it on disk",
  options: "NoneOptions",
  result: "AuthoritySessionStartResult",
  access: "keys",
  extras: RECOVERY_SECRET,
  async run(context, _options, { recoverySecret }) {
    const { repo, home } = context;
    const secrets = {
      recoverySecret: cleanSecret(recoverySecret, "recovery secret"),
      controllerToken: cleanSecret(context.controllerToken, "controller token"),
    };
    const { launchDaemon } = await import("../../keys/session/launch.js");
    await launchDaemon({ directory: repo.top, home, ...secrets }, repo.env);
    const warnings = Object.entries(secrets)
      .filter(([, value]) => value.length < SOUND_LENGTH)
      .map(([name]) =>
        new AwbsError(
          "E_USAGE",
          `${name} is short enough to guess.`,
          "Stop the session, and start it with one from `openssl rand -hex 32`.",
        ).toJSON(),
      );
    return { ...(await describe(context)), warnings };
  },
});

export const sessionStatus = method({
  summary: "Say whether a daemon holds the key",
  options: "NoneOptions",
  result: "AuthoritySessionStatusResult",
  access: "reads",
  run: describe,
});

async function noSession(context: Context): Promise<AwbsError> {
  if ((await describe(context)).session === "sealed") return sealedError();
  return new AwbsError("E_NOT_FOUND", "No session is running.", hints.startSession());
}

/** Ends the daemon, which first restores the key's file unless `keepSealed`. It needs the `controllerToken`. */
export const stopSession = method({
  summary: "End the daemon, and restore the key's file",
  options: "AuthoritySessionStopOptions",
  result: "AuthoritySessionStopResult",
  access: "controls",
  async run(context, { keepSealed = false }) {
    const { repo, keys, controllerToken } = context;
    const chainId = sessionChain(context.ledger);
    // The lock waits for a session that is just beginning.
    const record =
      (await runningSession(keys, chainId)) ??
      (await keys.exclusively(chainId, () => runningSession(keys, chainId)));
    if (!record) throw await noSession(context);
    const { callSession } = await import("../../keys/session/client.js");
    const call = { call: "stop", chainId, repository: repo.commonDir, keepSealed } as const;
    const reply = await catching(callSession(record, call, controllerToken), "E_AUTHORITY_UNAVAILABLE");
    const deadline = performance.now() + EXIT_WAIT_MS;
    while (processState(record.process) === "running" && performance.now() < deadline) await sleep(5);
    // A daemon that has been killed still takes connections for a moment.
    if (reply instanceof AwbsError)
      throw (await runningSession(keys, chainId)) ? reply : await noSession(context);
    return describe(context);
  },
});

/** Restores the key's file after a crash or `keepSealed`. A wrong `recoverySecret` changes nothing. */
export const recoverSession = method({
  summary: "Restore the key's file after a crash",
  options: "NoneOptions",
  result: "AuthoritySessionRecoverResult",
  access: "controls",
  extras: RECOVERY_SECRET,
  async run(context, _options, { recoverySecret }) {
    const { recoverKeys } = await import("../../keys/session/session-keys.js");
    await recoverKeys(
      context.keys,
      sessionChain(context.ledger),
      cleanSecret(recoverySecret, "recovery secret"),
    );
    return describe(context);
  },
});
