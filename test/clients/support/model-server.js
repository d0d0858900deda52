// A model that follows scripts. It listens on loopback and speaks to all three clients.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readBody } from "node:stream/consumers";
import { PROTOCOLS } from "./model-protocols.js";

const PROMPT = /Follow script (\d+)\./;

export class ModelServer {
  #scripts = [];
  /** Handlers for what is not a model, such as a token endpoint. Each returns `[status, json]`. */
  routes = new Map();

  /** `wrap` makes the server from a request handler. */
  async listen(port = 0, wrap = createServer) {
    const server = wrap((request, response) => this.#answer(request, response));
    await once(server.listen(port, "127.0.0.1"), "listening");
    this.port = server.address().port;
    this.url = `http://127.0.0.1:${this.port}`;
    this.close = () => server.close().closeAllConnections();
    return this;
  }

  /**
   * The model takes one step for each request, and then says that it is done. A step may be a function that gives
   * one. Give a client the script's `prompt`; `request`, `headers` and `results` then hold what it last sent.
   */
  script(...steps) {
    const script = { steps, prompt: `Follow script ${this.#scripts.length}.`, request: "", results: [] };
    this.#scripts.push(script);
    return script;
  }

  async #answer(request, response) {
    const body = await readBody(request).catch(() => "");
    const { pathname } = new URL(request.url, this.url);
    const protocol = body && PROTOCOLS.find(({ path }) => path.test(pathname));
    if (!protocol) {
      const [status, json] = (await this.routes.get(pathname)?.(body)) ?? [404, {}];
      return response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
    }
    const parsed = JSON.parse(body);
    const step = await this.#nextStep(protocol, parsed, { request: body, headers: request.headers });
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol.events(step ?? { text: "Done." }, parsed))
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    response.end();
  }

  /** A request without tools is a client's own errand, such as finding a title. */
  #nextStep(protocol, body, seen) {
    const turns = protocol.turns(body);
    const start = turns.findLastIndex(({ prompt = "" }) => PROMPT.test(prompt));
    if (start < 0 || !protocol.offersTools(body)) return undefined;
    const script = this.#scripts[PROMPT.exec(turns[start].prompt)[1]];
    const results = turns.slice(start).flatMap(({ result }) => result ?? []);
    const step = Object.assign(script, seen, { results }).steps[results.length];
    return typeof step === "function" ? step() : step;
  }
}
