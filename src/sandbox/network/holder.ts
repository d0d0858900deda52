// The program that keeps a network namespace alive. A socket belongs to the namespace in which it was made, so this
// program and its parent hand each other listeners: it makes those inside, and its parent those outside.
import { createServer, type Server } from "node:net";
import type { Destination } from "./hosts.js";
import { connectToLoopback, serve, splice } from "./sockets.js";

/** Asks for a listener at that place. With a listener attached, it asks to forward its connections there. */
export type HolderRequest = Destination;

/** The first reply comes unasked, once the namespace exists. */
export interface HolderReply {
  pid: number;
}

const reply = (listener?: Server): void =>
  void process.send!({ pid: process.pid } satisfies HolderReply, listener, () => listener?.close());

process.on("message", (place: HolderRequest, given) => {
  if (given) {
    serve(given as Server, (socket) => splice(socket, connectToLoopback(place)));
    return reply();
  }
  const listener = createServer().listen(place.port, place.host, () => reply(listener));
  listener.once("error", () => reply());
});
process.once("disconnect", () => process.exit());
reply();
