// Opening an LMDB environment. The caller holds its lock, and has checked its seal.
import type { RootDatabase } from "lmdb";
import { AwbsError, ioError } from "../base/errors.js";
import { firstLine } from "../base/text.js";
import { seal } from "./site.js";

/** A string is stored as UTF-8, and read back as bytes. */
export type Environment = RootDatabase<Buffer | string, string>;

export type Lmdb = typeof import("lmdb");

/** Address space, not disk. LMDB grows it when needed. */
const MAP_SIZE = 2 ** 30;

export async function loadLmdb(): Promise<Lmdb> {
  try {
    return await import("lmdb");
  } catch (error) {
    throw new AwbsError(
      "E_INDEX_UNAVAILABLE",
      `LMDB cannot be loaded: ${firstLine((error as Error).message)}`,
      "Install git-awbs again, with its optional packages. Only searching needs LMDB.",
    );
  }
}

/** LMDB's own codes are negative, and those of the system positive. */
function explain(error: unknown, directory: string): unknown {
  const { code, message } = error as { code?: unknown; message: string };
  return typeof code === "number" && code > 0
    ? ioError(`The index in ${directory} cannot be written: ${message}`)
    : error;
}

/** Even a reader writes the table of locks. */
function open(lmdb: Lmdb, path: string, readOnly: boolean): Environment {
  const fixed = { encoding: "binary", noSubdir: false, overlappingSync: false, mapSize: MAP_SIZE } as const;
  try {
    return lmdb.open({ ...fixed, path, readOnly });
  } catch (error) {
    throw explain(error, path);
  }
}

export function readEnvironment<T>(lmdb: Lmdb, directory: string, work: (db: Environment) => T): T {
  const db = open(lmdb, directory, true);
  try {
    return work(db);
  } finally {
    void db.close();
  }
}

/** The environment is sealed only if `work` succeeds. */
export async function writeEnvironment<T>(
  lmdb: Lmdb,
  directory: string,
  work: (db: Environment) => Promise<T>,
): Promise<T> {
  const db = open(lmdb, directory, false);
  let result: T;
  try {
    result = await work(db);
  } catch (error) {
    throw explain(error, directory);
  } finally {
    await db.close();
  }
  seal(directory);
  return result;
}
