// The HTTP proxy through which a sandboxed command reaches other machines. It runs outside the sandbox.
import { createSocket } from "node:dgram";
import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import { Agent, createServer } from "node:http";
import { connect, type LookupFunction, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import type {
  PrepareRequestFunctionOpts as Request,
  PrepareRequestFunctionResult as Route,
} from "proxy-chain";
import type { NetworkReport } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { refusalOfAddress, refusalOfName, type NetworkRules, type Refusal } from "./address-rule.js";
import { formatDestination, normalHost, type Destination } from "./hosts.js";
import { NameCache } from "./name-cache.js";
import { splice } from "./sockets.js";
import { noteReached, noteRefused } from "./traffic.js";
import { upstreamFor } from "./upstream.js";

const [BAD_REQUEST, FORBIDDEN, BAD_GATEWAY] = [400, 403, 502];
const LONGEST_NAME = 253;

/** The proxy's own answer to a request that it does not pass on. */
class Denial extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

interface ProxyTerms {
  rules: NetworkRules;
  /** The user's environment, which may name a proxy of its own. */
  env: NodeJS.ProcessEnv;
  report: NetworkReport;
  /** Takes each socket that the proxy opens, to close it when the command ends. */
  hold(socket: Socket): Socket;
}

/** Returns what serves one connection from the command. */
export async function createProxy(terms: ProxyTerms): Promise<(socket: Socket) => void> {
  const { RequestError, Server } = await import("proxy-chain");
  const names = new NameCache();
  const proxy = new Server({
    authRealm: "git-awbs",
    prepareRequestFunction: (request) =>
      route(terms, names, request).catch((error: unknown) => {
        throw error instanceof Denial
          ? new RequestError(`git-awbs: ${error.message}\n`, error.status)
          : error;
      }),
  });
  proxy.on("tunnelConnectResponded", ({ socket }: { socket: Socket }) => terms.hold(socket));
  return (socket) => {
    proxy.server.emit("connection", socket);
    socket.resume();
  };
}

async function route(
  terms: ProxyTerms,
  names: NameCache,
  { hostname, port, isHttp, request }: Request,
): Promise<Route> {
  const { env, report, hold } = terms;
  const host = normalHost(hostname);
  if (!host || host.length > LONGEST_NAME || !port)
    throw new Denial("that is not a host and a port.", BAD_REQUEST);
  const destination = { host, port };
  const addresses = await permittedAddresses(terms, names, destination);
  // A name that does not resolve here may be known to the user's proxy.
  const upstreamProxyUrl = upstreamFor(env, destination, isHttp ? "http" : "https");
  if (upstreamProxyUrl) {
    noteReached(report, destination);
    return { upstreamProxyUrl };
  }
  const unreachable = (cause: string): never => {
    // The host may have moved, or not be up yet, so a retry asks again.
    names.forget(host);
    throw new Denial(`${formatDestination(destination)} cannot be reached: ${cause}.`, BAD_GATEWAY);
  };
  if (addresses.length === 0) unreachable("its name does not resolve");
  // A second look-up could give another answer, so the connection goes to the addresses that were judged.
  const judged: LookupFunction = (_name, _options, done) => process.nextTick(done, null, addresses);
  const target = hold(
    connect({ host, port, lookup: judged, autoSelectFamily: true, allowHalfOpen: !isHttp }),
  );
  const abandon = (): void => void target.destroy();
  request.socket.once("close", abandon);
  target.once("close", () => request.socket.off("close", abandon));
  await once(target, "connect").catch(({ code }: NodeJS.ErrnoException) => unreachable(`${code}`));
  noteReached(report, destination);
  if (isHttp) return { httpAgent: Object.assign(new Agent(), { createConnection: () => target }) };
  request.socket.off("close", abandon);
  return { customConnectServer: tunnelTo(target) };
}

/** The library hands a tunnel to a server. This one passes the bytes on unread. */
const tunnelTo = (target: Socket): ReturnType<typeof createServer> =>
  createServer()
    .removeAllListeners("connection")
    .on("connection", (socket: Socket) => splice(socket, target));

/** Empty when the name does not resolve. It throws when the name, or each of its addresses, is refused. */
async function permittedAddresses(
  { rules, report }: ProxyTerms,
  names: NameCache,
  destination: Destination,
): Promise<LookupAddress[]> {
  const { host, port } = destination;
  const refuse = (reason: Refusal, opener: string): never => {
    const refused = {
      host: formatDestination(destination),
      reason,
      allowHost: formatDestination({ host: opener, port }),
    };
    noteRefused(report, refused);
    const remedy = hints.allowHost(refused.allowHost);
    throw new Denial(`the sandbox refused ${refused.host} (${reason}). ${remedy}`, FORBIDDEN);
  };
  const byName = refusalOfName(rules, destination);
  if (byName) refuse(byName, host);
  const found = await names.addressesOf(host);
  const verdicts = await Promise.all(
    found.map(async (each) => refusalOfAddress(rules, destination, each.address, await ownAddresses(each))),
  );
  const permitted = found.filter((_, index) => !verdicts[index]);
  const [reason] = verdicts;
  if (reason && permitted.length === 0) refuse(reason, reason === "link-local" ? found[0]!.address : host);
  return permitted;
}

/**
 * Node lists no interface without a carrier, such as Docker's idle bridge. So the kernel is also asked which address
 * it would send from, which is `address` itself if that is this machine's. Asking sends nothing.
 */
async function ownAddresses({ address, family }: LookupAddress): Promise<string[]> {
  const listed = Object.values(networkInterfaces()).flatMap((each = []) => each.map((one) => one.address));
  const probe = createSocket(family === 4 ? "udp4" : "udp6");
  probe.connect(1, address);
  try {
    await once(probe, "connect");
    return [...listed, probe.address().address];
  } catch {
    // There is no route to it.
    return listed;
  } finally {
    probe.close();
  }
}
