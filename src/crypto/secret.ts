import { AwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";

const SECRET_LENGTH = 4096;

/** A token or a recovery secret, the same however it was typed or saved. No message repeats it. */
export function cleanSecret(value: unknown, name: "controller token" | "recovery secret"): string {
  const secret = typeof value === "string" ? value.replace(/^\ufeff/, "").normalize() : "";
  if (secret.length > SECRET_LENGTH)
    throw limitError(`The length of the ${name}`, SECRET_LENGTH, "Use a shorter one.");
  const line = /^([^\r\n]+)[\r\n]*$/.exec(secret)?.[1];
  if (line) return line;
  throw new AwbsError(
    "E_USAGE",
    `The ${name} is missing, or is not one line of text.`,
    "The command's --help shows how to give it.",
  );
}
