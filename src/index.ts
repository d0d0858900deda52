/// <reference types="node" preserve="true" />
export { AwbsError, ERROR_CODES, type ErrorCode } from "./base/errors.js";
export type { Progress } from "./base/progress.js";
export type { OpenOptions } from "./context/context.js";
export { openDatabase, type Database } from "./database/database.js";
export type * from "./format/generated/types.js";
