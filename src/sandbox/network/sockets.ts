import { connect, createServer, isIP, type LookupFunction, type Server, type Socket } from "node:net";
import type { Destination } from "./hosts.js";

export const LOOPBACK_ADDRESSES = ["127.0.0.1", "::1"] as const;

/** Takes over a listener. Nothing is read from a connection until `accept` asks for it. */
export const serve = (listener: Server, accept: (socket: Socket) => void): Server =>
  createServer({ allowHalfOpen: true, pauseOnConnect: true, noDelay: true }, accept)
    // Running out of descriptors fails one connection, not the run.
    .on("error", () => undefined)
    .listen(listener);

/** A server on "localhost" may listen on either address, whatever /etc/hosts says. */
const bothLoopbacks: LookupFunction = (_name, _options, done) =>
  process.nextTick(
    done,
    null,
    LOOPBACK_ADDRESSES.map((address) => ({ address, family: isIP(address) })),
  );

export const connectToLoopback = ({ host, port }: Destination): Socket =>
  connect({ host, port, lookup: bothLoopbacks, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });

/** Copies between two sockets. Each direction ends by itself, and a failure of either socket ends both. */
export function splice(one: Socket, other: Socket): void {
  if (one.destroyed || other.destroyed) return [one, other].forEach((socket) => socket.destroy());
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
}
