import { AwbsError } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import { printable } from "../base/text.js";
import { validators, type ValidatedName } from "./generated/validators.js";
import { jsonProblem } from "./json-problem.js";
import { FORMAT_VERSION, LEDGER_VERSION, type Schemas } from "./types.js";

export type { ValidatedName };

interface Failure {
  instancePath: string;
  keyword: string;
  message: string;
  params: { limit?: number; additionalProperty?: string; allowedValues?: unknown[]; pattern?: string };
}

type Validator = ((value: unknown) => boolean) & { errors: Failure[] };

function failureOf(name: ValidatedName, value: unknown): Failure | undefined {
  const validate = validators[name] as Validator;
  return validate(value) ? undefined : validate.errors[0];
}

const fieldOf = (failure: Failure): string =>
  printable(failure.instancePath.slice(1).replace(/^(\w+)\/\d+$/, "a value of $1")) || "it";

const isPastLimit = (failure: Failure): boolean => failure.keyword.startsWith("max");

function describe(failure: Failure): string {
  const { additionalProperty, allowedValues } = failure.params;
  if (additionalProperty !== undefined) return `"${printable(additionalProperty)}" is unknown`;
  if (allowedValues) return `${fieldOf(failure)} must be one of ${allowedValues.join(", ")}`;
  if (failure.keyword === "minLength") return `${fieldOf(failure)} is empty`;
  if (failure.params.pattern?.startsWith("^[^\\n\\r"))
    return `${fieldOf(failure)} holds a line break, as the last word of a script's line does if it was saved with CRLF`;
  return `${fieldOf(failure)} ${failure.message}`;
}

function pastLimit(failure: Failure): AwbsError {
  const [field, limit] = [fieldOf(failure), failure.params.limit!];
  if (failure.keyword === "maxLength") return limitError(`The length of ${field}`, limit, "Shorten it.");
  if (failure.keyword === "maximum")
    return limitError(`The value of ${field}`, limit, "Give a smaller number.");
  return limitError(`The size of ${field}`, limit);
}

/** Checks what a caller passed. */
export function checkInput<N extends ValidatedName>(name: N, value: unknown, hint: string): Schemas[N] {
  const failure = failureOf(name, value);
  if (!failure) return value as Schemas[N];
  if (isPastLimit(failure)) throw pastLimit(failure);
  throw new AwbsError("E_USAGE", `Wrong input: ${describe(failure)}.`, hint);
}

/** Parses a stored record. `damaged` makes the error for one that does not fit its schema. */
export function parseRecord<N extends ValidatedName>(
  name: N,
  json: string,
  damaged: (problem: string, isPastLimit?: boolean) => AwbsError,
): Schemas[N] {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    throw damaged(jsonProblem(json));
  }
  const failure = failureOf(name, value);
  if (!failure) return value as Schemas[N];
  const version = (value as { formatVersion?: unknown } | null)?.formatVersion;
  const newest = name === "Entry" || name === "Contract" ? LEDGER_VERSION : FORMAT_VERSION;
  if (typeof version === "number" && version > newest) {
    throw new AwbsError(
      "E_FORMAT_TOO_NEW",
      `A record has format version ${version}, and this git-awbs reads up to ${newest}.`,
      "Install a newer git-awbs, in the way that you installed this one.",
    );
  }
  throw damaged(describe(failure), isPastLimit(failure));
}
