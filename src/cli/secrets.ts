// Secrets come on standard input, never as arguments, which any process can read.
import { readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeText } from "../base/encoding.js";
import { AwbsError, hasCode } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import type { Invocation } from "./command.js";

const MOST_BYTES = 65_536;
const LINE_FEED = 10;

/** Standard input, or with `firstLine` only that, byte by byte so that the rest is left for the command. */
export async function readSecretInput(prompt: string, firstLine = true): Promise<string> {
  const { isatty } = await import("node:tty");
  if (isatty(0)) return askUnseen(prompt);
  const bytes = Buffer.alloc(MOST_BYTES);
  for (let length = 0; length < MOST_BYTES;) {
    try {
      if (readSync(0, bytes, length, 1, null) === 0 || (firstLine && bytes[length] === LINE_FEED))
        return decodeText(bytes.subarray(0, length), "The secret on standard input", {
          hint: "Give it in UTF-8.",
        });
      length++;
    } catch (error) {
      if (!hasCode(error, "EAGAIN")) throw error;
      await sleep(10);
    }
  }
  throw limitError("The size in bytes of the secret on standard input", MOST_BYTES, "Use a shorter one.");
}

async function askUnseen(prompt: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  // With no output stream, nothing that is typed is shown.
  const input = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(`${prompt}: `);
  const line = await new Promise<string>((resolve) =>
    input.once("line", resolve).once("close", () => resolve("")),
  );
  input.close();
  process.stderr.write("\n");
  return line;
}

export const RECOVERY_SECRET_FLAG = {
  recoverySecretStdin: {
    type: "boolean",
    description: "Read the recovery secret from the first line of standard input",
  },
};

export async function recoverySecretFrom({
  flags,
  terminal,
}: Invocation): Promise<{ recoverySecret: string }> {
  if (!flags.recoverySecretStdin)
    throw new AwbsError(
      "E_USAGE",
      "--recovery-secret-stdin is missing.",
      "Add it, and give the secret on standard input.",
    );
  terminal.stopProgress();
  return { recoverySecret: await readSecretInput("Recovery secret") };
}
