import { AwbsError, toAwbsError } from "../base/errors.js";
import { closeContext, openContext, type Context, type OpenOptions } from "./context.js";
import * as methods from "./methods/index.js";

type Bound<M> = M extends (context: Context, ...options: infer Options) => infer Result
  ? (...options: Options) => Result
  : never;

/** An open database. Its methods may be called at the same time, also from several processes. */
export type Database = { readonly [Name in keyof typeof methods]: Bound<(typeof methods)[Name]> } & {
  /** Waits for the calls under way, then stops the Git processes. */
  close(): Promise<void>;
};

/** Opens the database that holds `path`: a work tree, a bare repository or a workspace. */
export async function openDatabase(path: string = ".", options: OpenOptions = {}): Promise<Database> {
  const context = await openContext(path, options).catch((error: unknown) =>
    Promise.reject(toAwbsError(error)),
  );
  const running = new Set<Promise<unknown>>();
  let closed = false;
  const bind =
    (body: (context: Context, options: never) => Promise<unknown>) => async (callOptions: never) => {
      if (closed)
        throw new AwbsError("E_USAGE", "The database has been closed.", "Open it again with openDatabase().");
      const call = body(context, callOptions);
      running.add(call);
      return call.finally(() => running.delete(call));
    };
  const close = async (): Promise<void> => {
    closed = true;
    await Promise.allSettled(running);
    await closeContext(context);
  };
  return {
    ...Object.fromEntries(Object.entries(methods).map(([name, body]) => [name, bind(body)])),
    close,
  } as Database;
}
