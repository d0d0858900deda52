// A command's own network: its loopback, the proxy, and the ports that cross between it and this machine.
import { once } from "node:events";
import { createServer, isIP, type AddressInfo, type Server, type Socket } from "node:net";
import { AwbsError } from "../../base/errors.js";
import type { NetworkReport } from "../../format/types.js";
import type { NetworkRules } from "./address-rule.js";
import { isLoopback, type Destination } from "./hosts.js";
import type { Namespace } from "./namespace.js";
import { connectToLoopback, LOOPBACK_ADDRESSES, serve, splice } from "./sockets.js";
import { noteReached } from "./traffic.js";

interface NetworkTerms {
  rules: NetworkRules;
  publish: readonly number[];
  /** The user's environment, which may name a proxy of its own. */
  env: NodeJS.ProcessEnv;
  /** macOS has none. There the command shares this machine's loopback, and may connect only to `ports`. */
  namespace: Namespace | undefined;
  /** Takes what must be done when the command has ended, or cannot start. */
  defer(release: () => void): void;
}

export interface OwnNetwork {
  /** A prefix for a command line, which runs the rest of the line in this network. */
  enter: string[];
  /** The loopback ports that lead out of it, or into it. */
  ports: number[];
  /** The variables that name its proxy. */
  env: NodeJS.ProcessEnv;
  /** The report is added to while the command runs. */
  report: NetworkReport;
}

const [LOOPBACK] = LOOPBACK_ADDRESSES;
const portOf = (listener: Server): number => (listener.address() as AddressInfo).port;

export async function openNetwork({
  rules,
  publish,
  env,
  namespace,
  defer,
}: NetworkTerms): Promise<OwnNetwork> {
  const report: NetworkReport = { published: [], reached: [], refused: [] };
  const sockets = new Set<Socket>();
  let isOpen = true;
  const hold = (socket: Socket): Socket => {
    sockets.add(socket.on("error", () => undefined).once("close", () => sockets.delete(socket)));
    return isOpen ? socket : socket.destroy();
  };
  defer(() => {
    isOpen = false;
    for (const socket of sockets) socket.destroy();
  });
  const answer = (listener: Server, accept: (socket: Socket) => void): void => {
    const server = serve(listener, (socket) => accept(hold(socket)));
    defer(() => server.close());
  };

  const services = localServices(rules);
  refuseClash(services, publish);
  for (const service of namespace ? services : []) {
    for (const host of new Set([...LOOPBACK_ADDRESSES, ...(isIP(service.host) ? [service.host] : [])])) {
      const listener = await namespace!.listen({ host, port: service.port });
      if (!listener) continue;
      answer(listener, (socket) => {
        const target = hold(connectToLoopback(service));
        splice(
          socket,
          target.once("connect", () => noteReached(report, service)),
        );
      });
    }
  }

  for (const port of new Set(publish)) {
    const listener = namespace && (await listenOutside());
    report.published.push({ port, hostPort: listener ? portOf(listener) : port });
    if (listener) await namespace.forward(listener, { host: "localhost", port });
  }

  const listener = (await namespace?.listen({ host: LOOPBACK, port: 0 })) ?? (await listenOutside());
  const proxyPort = portOf(listener);
  // Many commands never use the proxy, so its library loads with the first connection.
  let proxy: Promise<(socket: Socket) => void> | undefined;
  answer(listener, (socket) => {
    proxy ??= import("./proxy.js").then(({ createProxy }) => createProxy({ rules, env, report, hold }));
    proxy.then((accept) => accept(socket)).catch(() => socket.destroy());
  });
  return {
    enter: (await namespace?.enter()) ?? [],
    ports: [proxyPort, ...services.map(({ port }) => port), ...publish],
    env: proxyVariables(`http://${LOOPBACK}:${proxyPort}`),
    report,
  };
}

/** The allowed services on this machine's loopback. */
const localServices = ({ allowed }: NetworkRules): Destination[] =>
  allowed.flatMap(({ host, port }) => (port && isLoopback(host) ? [{ host, port }] : []));

function refuseClash(services: readonly Destination[], publish: readonly number[]): void {
  const clash = services.find(({ port }) => publish.includes(port));
  if (!clash) return;
  throw new AwbsError(
    "E_USAGE",
    `Port ${clash.port} cannot be published: inside the sandbox it leads to this machine's ${clash.host}:${clash.port}.`,
    "Let the command's server listen on another port, and publish that.",
  );
}

async function listenOutside(): Promise<Server> {
  const listener = createServer().listen(0, LOOPBACK);
  await once(listener, "listening");
  return listener;
}

/** Programs disagree about the case of these names. They replace the user's own, which the proxy follows instead. */
function proxyVariables(url: string): NodeJS.ProcessEnv {
  const direct = "localhost,.localhost,127.0.0.1,::1,0.0.0.0";
  const variables = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: direct };
  const inCapitals = Object.entries(variables).map(([name, value]) => [name.toUpperCase(), value]);
  return { ...variables, ...Object.fromEntries(inCapitals), NODE_USE_ENV_PROXY: "1" };
}
