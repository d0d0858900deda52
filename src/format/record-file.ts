import { AwbsError } from "../base/errors.js";
import { readText, replaceFile } from "../system/files.js";
import type { Schemas } from "./types.js";
import { parseRecord, type ValidatedName } from "./validate.js";

/** A local record, or undefined when there is none. `hint` says how to mend a damaged one. */
export function readRecordFile<N extends ValidatedName>(
  name: N,
  path: string,
  hint: string,
): Schemas[N] | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  return parseRecord(
    name,
    text,
    (problem) => new AwbsError("E_CORRUPT", `${path} is damaged: ${problem}.`, hint),
  );
}

export function writeRecordFile(path: string, record: object, mode?: number): void {
  replaceFile(path, `${JSON.stringify(record, null, 2)}\n`, { mode, durable: true });
}
