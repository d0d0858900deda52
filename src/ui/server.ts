import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { BoundedCache } from "../base/collections.js";
import { AwbsError, hasCode, toAwbsError, type ErrorCode } from "../base/errors.js";
import { limitError } from "../base/limits.js";
import type { Database } from "../database/database.js";
import { packagePath } from "../system/package.js";
import { apiOf } from "./api.js";
import { Gate } from "./gate.js";
import type { Watched } from "./protocol.js";
import { Store } from "./store.js";

const MOST_REQUEST_BYTES = 2 * 1024 * 1024;
const MOST_REMEMBERED_ACTIONS = 1000;

/** They hold nothing of the repository, so they need no token. */
const ASSETS: [url: string, file: string, type: string][] = [
  ["/", "templates/ui/index.html", "text/html"],
  ["/page.css", "dist/ui/page.css", "text/css"],
  ["/icon.svg", "templates/ui/icon.svg", "image/svg+xml"],
  ["/page.js", "dist/ui/page.js", "text/javascript"],
];

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-store",
};

const STATUS: Partial<Record<ErrorCode, number>> = {
  E_USAGE: 400,
  E_UNAUTHORIZED: 403,
  E_NOT_FOUND: 404,
  E_LIMIT: 413,
  E_INTERNAL: 500,
};

interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
}

const asJson = (value: object, status = 200): Reply => ({
  status,
  type: "application/json",
  body: JSON.stringify(value),
});

async function readOptions(request: IncomingMessage): Promise<object> {
  if (!(Number(request.headers["content-length"]) <= MOST_REQUEST_BYTES))
    throw limitError("The size in bytes of the request", MOST_REQUEST_BYTES, "Write a shorter message.");
  const options = await json(request).catch(() => undefined);
  if (options instanceof Object) return options;
  throw new AwbsError("E_USAGE", "The request is not a JSON object.", "Reload the page.");
}

type Call = (options: never, request: IncomingMessage, signal: AbortSignal) => Promise<object>;

function callsOf(db: Database): Map<string, Call> {
  const api = apiOf(db);
  const store = new Store(api);
  const watch: Call = ({ watched }: { watched: Watched[] }, _, signal) => {
    if (Array.isArray(watched)) return store.watch(watched, signal);
    throw new AwbsError("E_USAGE", "The request names no queries.", "Reload the page.");
  };
  // The page repeats a request whose answer was lost, and then gets the answer of the first.
  const outcomes = new BoundedCache<Promise<object>>(MOST_REMEMBERED_ACTIONS, () => 1);
  const atMostOnce =
    (act: (options: never) => Promise<object>): Call =>
    (options, { headers }) => {
      const key = String(headers["idempotency-key"] ?? randomUUID());
      const outcome = outcomes.get(key) ?? act(options).finally(() => store.outdate());
      outcomes.set(key, outcome);
      return outcome;
    };
  return new Map([
    ["/api/watch", watch],
    ["/api/status", () => db.status()],
    ...Object.entries(api.actions).map(([name, act]): [string, Call] => [`/api/${name}`, atMostOnce(act)]),
  ]);
}

/** Serves the review page on loopback. The token is in the fragment of `url`, which no request or log holds. */
export async function servePage(
  db: Database,
  port: number,
): Promise<{ url: string; close(): Promise<void> }> {
  const gate = new Gate();
  const assets = new Map(
    ASSETS.map(([url, file, type]) => [url, { status: 200, type, body: readFileSync(packagePath(file)) }]),
  );
  const calls = callsOf(db);
  const answer = async (request: IncomingMessage, signal: AbortSignal): Promise<Reply> => {
    const { method, url = "" } = request;
    gate.requireOwnPage(request);
    if (method === "GET" && assets.has(url)) return assets.get(url)!;
    if (method === "POST" && url === "/api/session") return asJson({ session: gate.admit(request) });
    gate.requireSession(request);
    const call = method === "POST" && calls.get(url);
    if (!call) throw new AwbsError("E_NOT_FOUND", "There is no such call.", "Reload the page.");
    return asJson(await call((await readOptions(request)) as never, request, signal));
  };
  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const { status, type, body } = await answer(request, gone.signal).catch((thrown: unknown) => {
      const error = toAwbsError(thrown);
      return asJson({ error }, STATUS[error.code] ?? 409);
    });
    response.writeHead(status, { ...HEADERS, "Content-Type": `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    if (!hasCode(error, "EADDRINUSE", "EACCES")) throw error;
    throw new AwbsError(
      "E_IO",
      `Port ${port} is in use, or not allowed.`,
      "Give another --port, or leave it off.",
    );
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#token=${gate.token}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
