// A message is two frames: a small envelope, then the JSON whose hash the envelope holds.
import { sha256 } from "../base/hash.js";
import {
  FORMAT_VERSION,
  type ErrorReport,
  type RpcCall,
  type RpcEnvelope,
  type RpcReply,
  type Schemas,
} from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { FRAME, protocolError, type Channel } from "./channel.js";
import { proofOf, type Direction } from "./proofs.js";

/** Whether another version of git-awbs might not have refused. The authority names its version in such a refusal. */
export const dependsOnVersion = ({ code }: ErrorReport): boolean =>
  code === "E_USAGE" || code === "E_FORMAT_TOO_NEW";

export async function writeMessage(
  channel: Channel,
  direction: Direction,
  message: RpcCall | RpcReply,
  { nonce, time, token }: { nonce: string; time: number; token: string | undefined },
): Promise<void> {
  const body = Buffer.from(JSON.stringify(message));
  const envelope: RpcEnvelope = { formatVersion: FORMAT_VERSION, hash: sha256(body), nonce, time };
  if (token !== undefined) envelope.proof = proofOf(token, direction, envelope);
  await channel.write(FRAME.envelope, Buffer.from(JSON.stringify(envelope)));
  await channel.write(FRAME.message, body);
}

/** Only an authority at work may keep the other end waiting with pulses. */
export async function readEnvelope(channel: Channel, direction: Direction): Promise<RpcEnvelope> {
  const { payload } = await (direction === "reply"
    ? channel.read(FRAME.envelope, FRAME.pulse)
    : channel.read(FRAME.envelope));
  return parseRecord("RpcEnvelope", payload.toString(), protocolError);
}

export async function readBody<N extends "RpcCall" | "RpcReply">(
  channel: Channel,
  schema: N,
  { hash }: RpcEnvelope,
): Promise<Schemas[N]> {
  const { payload } = await channel.read(FRAME.message);
  if (sha256(payload) !== hash) throw protocolError("a message is not the one that its envelope names");
  return parseRecord(schema, payload.toString(), protocolError);
}
