import { once } from "node:events";
import { chmodSync, closeSync, openSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { basename, dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AwbsError, hasCode } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import { printable } from "../base/text.js";
import { lstat, remove } from "../system/files.js";
import { Channel } from "./channel.js";
import type { Transport } from "./client.js";
import type { RpcServer } from "./server.js";

/** The longest socket path that every Unix allows. Node would silently cut a longer one short. */
const PATH_BYTES = 103;
const BUSY_RETRIES = 200;

/** A name for `path` that a socket address can hold. Linux can name a directory by its descriptor. */
function shortName(path: string): { name: string; release(): void } {
  if (Buffer.byteLength(path) <= PATH_BYTES) return { name: path, release: () => undefined };
  if (process.platform !== "linux" || Buffer.byteLength(basename(path)) > PATH_BYTES - 24)
    throw limitError(
      `The length in bytes of the socket path ${printable(path)}`,
      PATH_BYTES,
      "Use a shorter path.",
    );
  const directory = openSync(dirname(path), "r");
  return { name: `/proc/self/fd/${directory}/${basename(path)}`, release: () => closeSync(directory) };
}

async function connectTo(path: string): Promise<Socket> {
  const { name, release } = shortName(path);
  try {
    for (let retries = BUSY_RETRIES; ; retries--) {
      const socket = connect({ path: name, allowHalfOpen: true });
      try {
        await once(socket, "connect");
        return socket;
      } catch (error) {
        // The listener's queue is full.
        if (retries === 0 || !hasCode(error, "EAGAIN")) throw error;
        await sleep(50);
      }
    }
  } finally {
    release();
  }
}

export const isListening = (path: string): Promise<boolean> =>
  connectTo(path).then(
    (socket) => Boolean(socket.destroy()),
    (error: unknown) => !hasCode(error, "ENOENT", "ECONNREFUSED"),
  );

/** `hint` says how to start what should be listening. */
export function socketTransport(path: string, hint: string): Transport {
  return {
    async use(work) {
      const socket = await connectTo(path).catch((error: NodeJS.ErrnoException) => {
        if (error instanceof AwbsError) throw error;
        throw hasCode(error, "EACCES")
          ? new AwbsError(
              "E_UNAUTHORIZED",
              `This user may not connect to ${printable(path)}.`,
              "Ask to join the group that owns that socket.",
            )
          : new AwbsError(
              "E_AUTHORITY_UNAVAILABLE",
              `No authority answers at ${printable(path)} (${error.code}).`,
              hint,
            );
      });
      const channel = new Channel(socket, socket);
      return work(channel).finally(() => channel.close());
    },
  };
}

/** Returns what stops the listening and removes the socket. One that a dead process left is replaced. */
export async function listen(
  path: string,
  mode: number,
  server: Pick<RpcServer, "serve" | "close">,
): Promise<() => Promise<void>> {
  if (!lstat(dirname(path)))
    throw new AwbsError(
      "E_NOT_FOUND",
      `${printable(dirname(path))} does not exist.`,
      "Make that directory, or give --socket another path.",
    );
  const found = lstat(path);
  if (found && !found.isSocket())
    throw new AwbsError(
      "E_USAGE",
      `${printable(path)} exists and is no socket.`,
      "Give --socket another path.",
    );
  if (found && (await isListening(path)))
    throw new AwbsError(
      "E_LOCKED",
      `Another process listens on ${printable(path)}.`,
      "Stop it, or give --socket another path.",
    );
  remove(path);
  const { name, release } = shortName(path);
  const listener = createServer(
    { allowHalfOpen: true },
    (socket) => void server.serve(new Channel(socket, socket)),
  );
  try {
    await once(listener.listen({ path: name, exclusive: true }), "listening");
    chmodSync(path, mode);
  } catch (error) {
    listener.close();
    release();
    throw error;
  }
  // Running out of descriptors fails one client, not the service.
  listener.on("error", () => undefined);
  return async () => {
    listener.close();
    release();
    await server.close();
  };
}
