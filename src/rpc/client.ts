import { randomBytes } from "node:crypto";
import { AwbsError, ERROR_CODES, toAwbsError, type ErrorCode } from "../base/errors.js";
import type { ErrorReport, RpcCall, RpcReply } from "../format/types.js";
import * as hints from "../hints/index.js";
import { packageVersion } from "../system/package.js";
import type { Channel } from "./channel.js";
import { dependsOnVersion, readBody, readEnvelope, writeMessage } from "./messages.js";
import { isProven, WINDOW_MS } from "./proofs.js";

/** A way to an authority in another process. */
export interface Transport {
  /** Lends `work` a connection that nothing else is using. One on which it fails is not used again. */
  use<T>(work: (channel: Channel) => Promise<T>): Promise<T>;
  /** How far the authority's clock is ahead of this one, once it has refused a call for that. */
  clockOffset?: number;
}

export interface CallOptions {
  token?: string | undefined;
  /** The data that follows a `put-` call. */
  send?: AsyncIterable<Buffer>;
  /** Must read all the data that follows the reply. */
  receive?: (data: AsyncIterable<Buffer>) => Promise<void>;
}

/** Makes one call. A refusal is thrown as the error that the authority gave. */
export async function callAuthority(
  transport: Transport,
  call: RpcCall,
  options: CallOptions,
): Promise<RpcReply> {
  try {
    return await attempt(transport, call, options);
  } catch (error) {
    if (!(error instanceof Mistimed) || options.send) throw error;
    return attempt(transport, call, options);
  }
}

/** A refusal which proves that the call cannot have been carried out, so that it is safe to repeat. */
class Mistimed extends AwbsError {}

async function attempt(transport: Transport, call: RpcCall, options: CallOptions): Promise<RpcReply> {
  const reply = await transport.use(async (channel) => {
    const answer = await exchange(transport, channel, call, options).catch((error: unknown) =>
      Promise.reject(unanswered(call, toAwbsError(error))),
    );
    if (answer.error && answer.last) throw refusalOf(call, answer.error);
    return answer;
  });
  if (reply.error) throw refusalOf(call, reply.error);
  return reply;
}

async function exchange(
  transport: Transport,
  channel: Channel,
  call: RpcCall,
  { token, send, receive }: CallOptions,
): Promise<RpcReply> {
  const nonce = randomBytes(16).toString("hex");
  const [time, started] = [Date.now() + (transport.clockOffset ?? 0), performance.now()];
  await writeMessage(channel, "call", call, { nonce, time, token });
  if (send) await channel.writeData(send);
  const envelope = await readEnvelope(channel, "reply");
  const reply = await readBody(channel, "RpcReply", envelope);
  const isGenuine = envelope.nonce === nonce && (token === undefined || isProven(token, "reply", envelope));
  const wasNeverInTime = Math.abs(envelope.time - time) > WINDOW_MS + performance.now() - started;
  if (reply.error?.code === "E_UNAUTHORIZED" && reply.last && isGenuine && wasNeverInTime) {
    transport.clockOffset = envelope.time - Date.now();
    throw new Mistimed("E_UNAUTHORIZED", reply.error.message, reply.error.hint);
  }
  // A refusal needs no proof: an authority cannot prove itself to a caller whose token is wrong.
  if (reply.error) return reply;
  if (!isGenuine) {
    throw new AwbsError(
      "E_UNAUTHORIZED",
      "The endpoint reports success without proof that it is the authority, so it is not believed.",
      hints.findListener(),
    );
  }
  if (reply.data) await receive?.(channel.readData());
  return reply;
}

function unanswered({ call }: RpcCall, error: AwbsError): AwbsError {
  if (!["E_USAGE", "E_AUTHORITY_UNAVAILABLE"].includes(error.code)) return error;
  const hint = call === "execute" ? hints.checkBeforeRepeating() : error.hint;
  return new AwbsError("E_AUTHORITY_UNAVAILABLE", `The authority gave no answer. ${error.message}`, hint);
}

/** An authority that was started before an upgrade blames the input for each field or entry that it does not know. */
function refusalOf(call: RpcCall, report: ErrorReport): AwbsError {
  if (!dependsOnVersion(report) || report.details?.authorityVersion === packageVersion())
    return errorFrom(report);
  const isSession = "repository" in call;
  return errorFrom({
    ...report,
    message: `The ${isSession ? "session" : "service"} runs another version of git-awbs than this ${packageVersion()}, and answered: ${report.message}`,
    hint: isSession ? hints.restartSession() : hints.restartService(),
  });
}

export function errorFrom({ code, message, hint, details }: ErrorReport): AwbsError {
  return new AwbsError(
    Object.hasOwn(ERROR_CODES, code) ? (code as ErrorCode) : "E_AUTHORITY_UNAVAILABLE",
    message,
    hint,
    details,
  );
}

/** Reads the field of a reply that holds the answer, and refuses a reply without it. */
export function answerIn<K extends keyof RpcReply>(reply: RpcReply, field: K): NonNullable<RpcReply[K]> {
  const value = reply[field];
  if (value !== undefined) return value as NonNullable<RpcReply[K]>;
  throw new AwbsError(
    "E_AUTHORITY_UNAVAILABLE",
    `The authority's reply has no ${field}.`,
    "Use the same version of git-awbs at both ends.",
  );
}
