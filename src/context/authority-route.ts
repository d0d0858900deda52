// Which authority signs: a service that `awbs.authority` names, a session that holds the key, or this process.
import type { ServiceClient } from "../authority/service/client.js";
import { getOrCreate } from "../base/collections.js";
import type { AuthorityRequest, Outcome } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import { runningSession } from "../keys/session/record.js";
import type { Context } from "./context.js";

export const serviceAddress = ({ repo }: Pick<Context, "repo">): string | undefined =>
  repo.config.get("awbs.authority") || undefined;

export function serviceOf(context: Context): Promise<ServiceClient> | undefined {
  const address = serviceAddress(context);
  if (!address) return undefined;
  return getOrCreate(context.services, address, async () => {
    const client = new (await import("../authority/service/client.js")).ServiceClient(
      context.ledger,
      address,
    );
    context.onClose.add(() => client.close());
    return client;
  });
}

export async function execute(
  context: Context,
  request: AuthorityRequest,
  offered?: ObjectBatch,
): Promise<Outcome> {
  const { repo, ledger, keys, authority, controllerToken: token } = context;
  if (context.isScratch) return authority.execute({ ...request, dryRun: true }, offered);
  const service = serviceOf(context);
  if (service) return (await service).execute(request, offered, token);
  const chainId = ledger.pins.find()?.chainId;
  const record = chainId && (await runningSession(keys, chainId));
  if (!record) return authority.execute(request, offered);
  const { executeInSession } = await import("../keys/session/client.js");
  return executeInSession({ repo, chainId, record, token }, request, offered);
}
