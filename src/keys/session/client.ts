import type { AuthorityRequest, Outcome, RpcCall, RpcReply, SessionRecord } from "../../format/types.js";
import type { ObjectBatch } from "../../git/objects.js";
import { storeObjects } from "../../git/pack.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import { answerIn, callAuthority } from "../../rpc/client.js";
import { tokenNeeded } from "../../rpc/proofs.js";
import { socketTransport } from "../../rpc/socket.js";

/** More than this goes through the repository, which the daemon shares. */
const INLINE_BYTES = 4 * 1024 * 1024;

export function callSession(
  { socket }: SessionRecord,
  call: RpcCall,
  token: string | undefined,
): Promise<RpcReply> {
  if (token === undefined) return Promise.reject(tokenNeeded());
  return callAuthority(socketTransport(socket, hints.sessionStatus()), call, { token });
}

export async function executeInSession(
  {
    repo,
    chainId,
    record,
    token,
  }: { repo: Repository; chainId: string; record: SessionRecord; token: string | undefined },
  request: AuthorityRequest,
  batch: ObjectBatch | undefined,
): Promise<Outcome> {
  const size = [...(batch?.staged.values() ?? [])].reduce((sum, { data }) => sum + data.length, 0);
  if (size > INLINE_BYTES) await storeObjects(repo, batch!);
  const offered = Array.from(batch?.staged.values() ?? [], ({ type, data }) => ({
    type: type as "commit" | "tree" | "blob",
    base64: data.toString("base64"),
  }));
  const call = { call: "execute", chainId, repository: repo.commonDir, request, offered } as const;
  return answerIn(await callSession(record, call, token), "outcome");
}
