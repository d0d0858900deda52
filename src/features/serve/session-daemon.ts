// The program behind `authority session start`. It reads a Launch on standard input, and answers once.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { requireNoEarlierChain } from "../../authority/bootstrap.js";
import { AwbsError, catching, toAwbsError } from "../../base/errors.js";
import { closeContext, openContext } from "../../context/context.js";
import { FORMAT_VERSION, type RpcReply } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { KeyFiles } from "../../keys/files.js";
import type { DaemonLaunch } from "../../keys/session/launch.js";
import { sessionChain } from "../../keys/session/record.js";
import { SessionKeys } from "../../keys/session/session-keys.js";
import { activeKeys } from "../../ledger/keys.js";
import type { Ledger } from "../../ledger/ledger.js";
import { protocolError } from "../../rpc/channel.js";
import { RpcServer, type Answerer } from "../../rpc/server.js";
import { listen } from "../../rpc/socket.js";
import { lstat, makeDirectory } from "../../system/files.js";
import { processName } from "../../system/process-identity.js";
import { startUnlessStarted } from "../chain/start.js";
import { ServedDatabase } from "./served-database.js";

const WATCH_MS = 1000;

async function start({
  launcher,
  directory,
  home,
  recoverySecret,
  controllerToken,
}: DaemonLaunch): Promise<void> {
  const first = await openContext(directory, { home });
  const { commonDir: repository } = first.repo;
  const valid = await validKeys(first.ledger);
  const chainId = sessionChain(first.ledger);
  await closeContext(first);

  const files = new KeyFiles(home);
  const socket = join(files.socketDirectory, `${randomBytes(6).toString("hex")}.sock`);
  const record = {
    formatVersion: FORMAT_VERSION,
    process: processName(),
    socket,
    repository,
    startedAt: first.now(),
  } as const;
  const keys = new SessionKeys(files, chainId, record);
  const database = new ServedDatabase(repository, () => openContext(directory, { home }, keys.signer));

  const answer: Answerer = async ({ call, reply }) => {
    // A repository that has moved must still be able to end its session.
    const isOrphan = call.call === "stop" && !lstat(repository);
    if (call.chainId !== keys.chainId || (call.repository !== repository && !isOrphan))
      throw otherRepository(repository);
    if (call.call === "stop") {
      await keys.end(call.keepSealed);
      return reply({}).finally(() => void shutDown());
    }
    if (call.call === "state") return reply({ state: "ready" });
    if (call.call === "bootstrap") {
      await database.use(call.chainId, (context) => startUnlessStarted(context, keys, call));
      return reply({});
    }
    if (call.call !== "execute") throw protocolError(`a session has no call "${call.call}"`);
    const outcome = await database.use(call.chainId, ({ repo, authority }) => {
      const offered = repo.objects.batch();
      for (const { type, base64 } of call.offered ?? []) offered.add(type, Buffer.from(base64, "base64"));
      return authority.execute(call.request, offered);
    });
    return reply({ outcome });
  };

  makeDirectory(files.socketDirectory, 0o700);
  const stopListening = await listen(socket, 0o600, new RpcServer(controllerToken, answer));
  let stopping: Promise<never> | undefined;
  const shutDown = (): Promise<never> =>
    (stopping ??= stopListening()
      .then(() => database.close())
      .then(() => process.exit()));
  try {
    await keys.begin(recoverySecret, valid, launcher);
  } catch (error) {
    await stopListening();
    throw error;
  }
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => void shutDown());
  // A daemon that no client can find any more must not linger with the key.
  setInterval(() => void ((lstat(socket) && keys.isCurrent) || shutDown()), WATCH_MS);
}

/** None in a repository whose chain is yet to start. */
async function validKeys(ledger: Ledger): Promise<string[]> {
  const snapshot = await catching(ledger.read(), "E_NOT_INITIALIZED");
  if (!(snapshot instanceof AwbsError)) return activeKeys(await snapshot.state.file("keys"));
  await requireNoEarlierChain(ledger, null, true);
  return [];
}

const otherRepository = (repository: string): AwbsError =>
  new AwbsError(
    "E_UNAUTHORIZED",
    `The session that holds the key serves only ${repository}.`,
    hints.useOrStopSession(),
  );

/** The session stands even if whoever started it has left. */
const report = (reply: RpcReply): unknown =>
  process.stdout.on("error", () => undefined).end(JSON.stringify(reply));

// Without a listener, this signal opens Node's debugger, and with it the key, to any process of this user.
process.on("SIGUSR1", () => undefined);
json(process.stdin)
  .then((launch) => start(launch as DaemonLaunch))
  .then(
    () => report({}),
    (error: unknown) => report({ error: toAwbsError(error).toJSON() }),
  );
