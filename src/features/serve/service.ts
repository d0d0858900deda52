// Levels 3 and 4: what a service answers. Its clients have repositories of their own, and are believed in nothing.
import {
  heldWith,
  isComplete,
  lfsContent,
  objectsNamedIn,
  packOf,
  storeLfs,
  storePack,
} from "../../authority/service/transfer.js";
import { checkedParams } from "../../authority/transaction.js";
import { AwbsError } from "../../base/errors.js";
import { notFound } from "../../base/ids.js";
import { openContext, type Context } from "../../context/context.js";
import { latestSnapshot } from "../../context/newest-entry.js";
import { ownKeyState } from "../../context/signing.js";
import { hasLfs } from "../../git/lfs.js";
import * as hints from "../../hints/index.js";
import { protocolError } from "../../rpc/channel.js";
import { RpcServer, type Exchange } from "../../rpc/server.js";
import { ServedDatabase } from "./served-database.js";

export function createService({ repo, home, now, controllerToken }: Context): {
  server: RpcServer;
  database: ServedDatabase;
} {
  const options = { home, env: repo.env, clock: () => new Date(now()) };
  const database = new ServedDatabase(repo.commonDir, () => openContext(repo.top, options));
  const server = new RpcServer(controllerToken, (exchange) =>
    database.use(exchange.call.chainId, (context) => answer(context, exchange)),
  );
  return { server, database };
}

async function answer(context: Context, { call, data, reply }: Exchange): Promise<void> {
  const { repo, ledger, authority } = context;
  switch (call.call) {
    case "state":
      return reply({ state: await ownKeyState(context, await ledger.read()) });
    case "execute": {
      const snapshot = await ledger.read();
      const named = await objectsNamedIn(repo, snapshot, checkedParams(call.request));
      // An entry that reached a missing object would make the ledger impossible to fetch.
      if (!(await isComplete(repo, named, await heldWith(repo, snapshot))))
        throw new AwbsError(
          "E_CHANGESET_INVALID",
          "The authority lacks objects that the request needs.",
          "Run `git fsck` in this clone. If it is shallow, run `git fetch --unshallow`.",
        );
      return reply({ outcome: await authority.execute(call.request) });
    }
    case "lacking": {
      const complete = await isComplete(repo, call.objects, await heldWith(repo, await ledger.read()));
      return reply({
        lacking: [...(complete ? [] : call.objects), ...call.lfs.filter((oid) => !hasLfs(repo, oid))],
      });
    }
    case "put-pack":
      await storePack(repo, data());
      return reply({});
    case "put-lfs":
      await storeLfs(repo, call.oid, data());
      return reply({});
    case "get-ledger": {
      const tip = (await latestSnapshot(context)).head.commit;
      if (tip === call.have) return reply({ tip });
      const isKnown = (await repo.objects.sizeOf(call.have)) !== undefined;
      return reply({ tip }, packOf(repo, [tip], isKnown ? [call.have] : []));
    }
    case "get-lfs":
      if (!hasLfs(repo, call.oid)) throw notFound("LFS object", call.oid, hints.list("problems"));
      return reply({}, lfsContent(repo, call.oid));
    case "bootstrap":
    case "stop":
      throw protocolError(`a service has no call "${call.call}"`);
  }
}
