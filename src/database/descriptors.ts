// For clients that reach the methods by name.
import type { Descriptor } from "../context/method.js";
import type { Database } from "./database.js";
import * as methods from "./methods.js";

export type MethodName = keyof typeof methods;

export const METHOD_NAMES = (Object.keys(methods) as MethodName[]).sort();

export const DESCRIPTORS = Object.fromEntries(
  Object.entries(methods).map(([name, { descriptor }]) => [name, descriptor]),
) as Record<MethodName, Descriptor>;

/** The method checks `options` itself. */
export const callByName = (db: Database, name: MethodName, options: unknown): Promise<object> =>
  (db[name] as (options: unknown) => Promise<object>)(options);
