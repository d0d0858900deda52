// A full-screen program reads Ctrl-C as a key and causes no signal, so only the typed keys show the interruption.
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";

/** Codex and others ask the terminal to spell keys out: by xterm's modifyOtherKeys, or by kitty's protocol. */
const CTRL_C =
  // oxlint-disable-next-line no-control-regex
  /\x03|\x1b\[27;5;(99|67)~|\x1b\[(99(:\d*)*|\d+:\d*:99);(5|69|133|197)(:[12])?(;[\d:]*)?u/;
/** The most that one key's sequence takes, which a read may split. */
const LONGEST_KEY = 32;

export const holdsCtrlC = (keys: string): boolean => CTRL_C.test(keys);

/** Reads the named pipe to which the relay copies the keys. It keeps none, since they may spell a password. */
export function watchForCtrlC(fifo: string): () => Promise<boolean> {
  const reader = new Socket({
    fd: openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK),
    writable: false,
  });
  // Without a writer, the pipe would end before the relay has opened it.
  const writer = openSync(fifo, constants.O_WRONLY);
  let recent = "";
  let wasTyped = false;
  reader.setEncoding("latin1").on("data", (keys: string) => {
    recent = recent.slice(-LONGEST_KEY) + keys;
    wasTyped ||= holdsCtrlC(recent);
  });
  return async () => {
    closeSync(writer);
    await once(reader, "close");
    return wasTyped;
  };
}
