import { resolve } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { method } from "../../context/method.js";
import type { AuthorityServeResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { activeKeys } from "../../ledger/keys.js";

interface RunningService extends AuthorityServeResult {
  /** Resolves once the service has stopped, which with `stdio` it does when its client leaves. */
  closed: Promise<void>;
  /** Finishes the calls under way, and stops. Closing the database does so too. */
  close(): Promise<void>;
}

/** Signs for other clones. With a `controllerToken`, only for those that prove it. */
export const serveAuthority = method({
  summary: "Sign for clones that have awbs.authority set",
  options: "AuthorityServeOptions",
  access: "keys",
  async run(context, options): Promise<RunningService> {
    const { stdio = false, socketMode = "660" } = options;
    if (stdio === (options.socket !== undefined) || (stdio && options.socketMode !== undefined))
      throw new AwbsError("E_USAGE", "Serve either a socket or standard input.", hints.nameSocket());
    const { head, state } = await context.ledger.read();
    const socket = options.socket === undefined ? null : resolve(options.socket);
    // A service without a key should fail now, in its owner's sight, and not at the first request.
    if (socket) await context.keys.signer(head.chainId, activeKeys(await state.file("keys")));

    const { server, database } = (await import("./service.js")).createService(context);
    const stopServing = socket
      ? await (await import("../../rpc/socket.js")).listen(socket, Number.parseInt(socketMode, 8), server)
      : () => server.close();
    let stop!: () => void;
    const closed = new Promise<void>((resolved) => (stop = resolved))
      .then(stopServing)
      .then(() => database.close());
    const close = (): Promise<void> => (stop(), closed);
    context.onClose.add(close);
    if (stdio) {
      const { Channel } = await import("../../rpc/channel.js");
      void server.serve(new Channel(process.stdin, process.stdout)).then(stop);
    }
    return { chainId: head.chainId, socket, closed, close };
  },
});
