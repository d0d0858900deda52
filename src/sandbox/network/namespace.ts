// A network namespace with only loopback, which a sandbox joins. See holder.ts for the program at the other end.
import { spawn } from "node:child_process";
import type { Server } from "node:net";
import { AwbsError } from "../../base/errors.js";
import { packagePath } from "../../system/package.js";
import { findProgram } from "../../system/programs.js";
import type { HolderReply, HolderRequest } from "./holder.js";
import type { Destination } from "./hosts.js";

export interface Namespace {
  /** A prefix for a command line, which runs the rest of the line in this namespace. */
  enter(): Promise<string[]>;
  /** A listener inside. It is undefined where the address does not exist, or the port is taken. */
  listen(place: Destination): Promise<Server | undefined>;
  /** Sends the connections of a listener outside to `place` inside. The listener is no longer the caller's. */
  forward(listener: Server, place: Destination): Promise<void>;
  close(): void;
}

/** Bubblewrap brings loopback up. The capability lets `localhost:80` appear inside; the command does not get it. */
const HOLDER_SANDBOX =
  "--unshare-user --unshare-net --cap-add CAP_NET_BIND_SERVICE --die-with-parent --dev-bind / /".split(" ");

const unavailable = (cause: string): AwbsError =>
  new AwbsError(
    "E_SANDBOX_UNAVAILABLE",
    `The command cannot get a network of its own: ${cause}.`,
    "That needs bubblewrap, util-linux and network namespaces. With --host-network it shares this machine's.",
  );

/** It starts in the background, and a failure shows at the first call. */
export function startNamespace(host: NodeJS.ProcessEnv): Namespace {
  const program = [process.execPath, packagePath("dist/bundle/network-holder.cjs")];
  const child = spawn("bwrap", [...HOLDER_SANDBOX, ...program], {
    cwd: "/",
    env: { PATH: host.PATH, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    // The holder must survive Ctrl-C, because the command may need the network to tidy up.
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let complaint = "";
  child.stderr!.on("data", (chunk: Buffer) => (complaint += chunk));
  const failure = new Promise<never>((_, reject) => {
    child.on("error", ({ message }) => reject(unavailable(message)));
    child.once("close", () => reject(unavailable(complaint.trim() || "its namespace ended")));
  });
  const nextReply = (): Promise<[HolderReply, unknown]> =>
    Promise.race([
      failure,
      new Promise<[HolderReply, unknown]>((resolve) =>
        child.once("message", (reply: HolderReply, handle) => resolve([reply, handle])),
      ),
    ]);
  const started = nextReply();
  started.catch(() => undefined);
  const ask = async (request: HolderRequest, listener?: Server): Promise<unknown> => {
    await started;
    child.send(request, listener);
    return (await nextReply())[1];
  };
  return {
    async enter() {
      const nsenter = findProgram(host, "nsenter");
      if (!nsenter) throw unavailable("nsenter is not installed");
      const [{ pid }] = await started;
      return [nsenter, "--target", `${pid}`, "--user", "--net", "--preserve-credentials", "--"];
    },
    listen: async (place) => (await ask(place)) as Server | undefined,
    async forward(listener, place) {
      await ask(place, listener).finally(() => listener.close());
    },
    close() {
      // Bubblewrap's child waits for ever if only its parent is killed while they start, so the whole group goes.
      if (child.pid && child.exitCode === null && child.signalCode === null)
        process.kill(-child.pid, "SIGKILL");
      // The kernel takes a while to free a namespace, and nothing depends on that.
      if (child.connected) child.disconnect();
      child.stderr!.destroy();
      child.unref();
    },
  };
}
