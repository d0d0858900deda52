import { AwbsError, toAwbsError } from "../base/errors.js";
import {
  closeContext,
  openContext,
  type Context,
  type NamedMethod,
  type OpenOptions,
} from "../context/context.js";
import type { ViewCreateOptions, ViewCreateResult } from "../format/types.js";
import { restoreLandedContent } from "../git/lfs-holds.js";
import { realPath } from "../system/files.js";
import { followFilters } from "../workspace/cache-shelves.js";
import * as methods from "./methods.js";

type Bound<M> = M extends (context: Context, ...options: infer Options) => infer Result
  ? (...options: Options) => Result
  : never;

type Methods = { readonly [Name in keyof typeof methods]: Bound<(typeof methods)[Name]> };

interface Narrowed {
  /** Signs a contract and makes its workspace. Only a dry run or a replay can be without one. */
  readonly createView: (
    options: ViewCreateOptions & { dryRun?: false; operationId?: undefined; controllerToken?: string },
  ) => Promise<ViewCreateResult & { workspace: string }>;
}

/** An open database. Its methods may be called at the same time, also from several processes. */
export type Database = Narrowed &
  Methods & {
    /** Waits for the calls under way, then stops the Git processes. */
    close(): Promise<void>;
  };

/** Opens the database that holds `path`: a work tree, a bare repository or a workspace. */
export async function openDatabase(path: string = ".", options: OpenOptions = {}): Promise<Database> {
  const opened = await openContext(path, options).catch(toAwbsError);
  if (opened instanceof AwbsError) return openInSandbox(path, options, opened);
  const context = { ...opened, methods: new Map(Object.entries(methods) as [string, NamedMethod][]) };
  const running = new Set<Promise<unknown>>();
  const noticeFilters = followFilters(context.repo);
  let closed = false;
  const bind =
    (body: (context: Context, options: never) => Promise<unknown>) => async (callOptions: never) => {
      if (closed)
        throw new AwbsError("E_USAGE", "The database has been closed.", "Open it again with openDatabase().");
      const call = noticeFilters()
        .then(() => restoreLandedContent(context.repo))
        .then(
          () => body(context, callOptions),
          (error: unknown) => Promise.reject(toAwbsError(error)),
        );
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

/** A run's sandbox hides the database, so there the run itself answers each call. Elsewhere `failure` stands. */
async function openInSandbox(path: string, { env }: OpenOptions, failure: AwbsError): Promise<Database> {
  if (failure.code !== "E_WORKSPACE") throw failure;
  const call = (await import("../rpc/view-client.js")).connectToView(env ?? process.env, realPath(path));
  if (!call) throw failure;
  const bound = Object.keys(methods).map((name) => [name, (options: unknown) => call(name, options)]);
  return { ...Object.fromEntries(bound), close: async () => undefined } as Database;
}
