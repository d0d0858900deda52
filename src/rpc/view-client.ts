// The end of view-protocol.ts that runs in the sandbox.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwbsError, catching, type ErrorCode } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import { lstat, readText } from "../system/files.js";
import { FRAME } from "./channel.js";
import { socketTransport } from "./socket.js";
import {
  MOST_PIPED_BYTES,
  PIPE,
  SOCKET,
  VIEW_DIRECTORY,
  VIEW_DIRECTORY_VARIABLE,
  type ViewCall,
  type ViewReply,
} from "./view-protocol.js";

const POLL_MS = 10;

type CallView = (method: string, options: unknown) => Promise<object>;

/** Undefined outside the sandbox of a run. */
export function connectToView(env: NodeJS.ProcessEnv, directory: string): CallView | undefined {
  const served = env[VIEW_DIRECTORY_VARIABLE] ?? VIEW_DIRECTORY;
  if (!lstat(join(served, SOCKET))) return undefined;
  return async (method, options = {}) => {
    const call: ViewCall = { id: randomUUID(), method, directory, options };
    const reply = JSON.parse((await bySocket(served, call)) ?? (await byPipe(served, call))) as ViewReply;
    if ("result" in reply) return reply.result;
    const { code, message, hint } = reply.error;
    throw new AwbsError(code as ErrorCode, message, hint);
  };
}

/** Undefined if the socket cannot be connected to, so that the call was not made. */
async function bySocket(served: string, call: ViewCall): Promise<string | undefined> {
  let isConnected = false;
  const exchange = socketTransport(join(served, SOCKET), "").use(async (channel) => {
    isConnected = true;
    await channel.write(FRAME.message, Buffer.from(JSON.stringify(call)));
    return (await channel.read(FRAME.message, FRAME.pulse)).payload.toString();
  });
  const reply = await catching(exchange, "E_AUTHORITY_UNAVAILABLE", "E_UNAUTHORIZED");
  if (!(reply instanceof AwbsError)) return reply;
  if (isConnected) throw reply;
  return undefined;
}

/** The wait ends with the reply or with the run, which takes the sandbox along. */
async function byPipe(served: string, call: ViewCall): Promise<string> {
  const line = `${JSON.stringify(call)}\n`;
  if (Buffer.byteLength(line) > MOST_PIPED_BYTES)
    throw limitError(
      "Where no socket may be opened, the size in bytes of a call",
      MOST_PIPED_BYTES,
      "Say less.",
    );
  appendFileSync(join(served, PIPE), line);
  for (; ; await sleep(POLL_MS)) {
    const reply = readText(join(served, call.id));
    if (reply !== undefined) return reply;
  }
}
