// The end of view-protocol.ts that runs outside the sandbox. All that arrives here is untrusted.
import { constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { remove, replaceFile } from "../system/files.js";
import { FRAME, type Channel } from "./channel.js";
import { listen } from "./socket.js";
import { MOST_PIPED_BYTES, PIPE, SOCKET, type ViewReply } from "./view-protocol.js";

const REPLY_KEPT_MS = 60_000;
const PIPED_ID = /^\{"id":"([0-9a-f-]{36})"/;

/**
 * Serves in `directory`, which must hold the named pipe and be read-only to the command. `answer` gets the text of a
 * call, and must not throw. Returns what stops the serving and waits for the calls under way.
 */
export async function serveView(
  directory: string,
  answer: (call: string) => Promise<ViewReply>,
): Promise<() => Promise<void>> {
  const channels = new Set<Channel>();
  const underWay = new Set<Promise<unknown>>();
  // A caller that has left, or that breaks the protocol, gets no reply, so its errors are dropped.
  const track = (exchange: Promise<void>): Promise<unknown> => {
    const settled = exchange.catch(() => undefined).finally(() => underWay.delete(settled));
    underWay.add(settled);
    return settled;
  };

  const answerChannel = async (channel: Channel): Promise<void> => {
    const { payload } = await channel.read(FRAME.message);
    channel.startPulse();
    await channel.write(FRAME.message, Buffer.from(JSON.stringify(await answer(payload.toString()))));
    await channel.hangUp();
  };
  const answerLine = async (line: string): Promise<void> => {
    const id = PIPED_ID.exec(line)?.[1];
    if (!id) return;
    replaceFile(join(directory, id), JSON.stringify(await answer(line)));
    setTimeout(remove, REPLY_KEPT_MS, join(directory, id)).unref();
  };

  const stopListening = await listen(join(directory, SOCKET), 0o600, {
    async serve(channel) {
      channels.add(channel);
      await track(answerChannel(channel));
      channels.delete(channel);
      channel.close();
    },
    close: async () => channels.forEach((channel) => channel.close()),
  });
  // Holding the writing end too keeps the pipe open between callers.
  const pipe = new Socket({ fd: openSync(join(directory, PIPE), constants.O_RDWR), writable: false });
  onLines(pipe, (line) => void track(answerLine(line)));
  return async () => {
    pipe.destroy();
    await stopListening();
    await Promise.all(underWay);
  };
}

/** A line that is too long for a call is dropped as it arrives, so that no writer can fill this process's memory. */
function onLines(pipe: Socket, take: (line: string) => void): void {
  let unfinished = "";
  pipe.setEncoding("latin1").on("data", (chunk: string) => {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop()!.slice(0, MOST_PIPED_BYTES);
    for (const line of lines)
      if (line.length < MOST_PIPED_BYTES) take(Buffer.from(line, "latin1").toString());
  });
}
