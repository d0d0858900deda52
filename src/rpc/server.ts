import { toAwbsError } from "../base/errors.js";
import type { RpcCall, RpcReply } from "../format/types.js";
import { packageVersion } from "../system/package.js";
import type { Channel } from "./channel.js";
import { dependsOnVersion, readBody, readEnvelope, writeMessage } from "./messages.js";
import { ProofGate, isProven } from "./proofs.js";

const NO_NONCE = "0".repeat(32);

export interface Exchange {
  call: RpcCall;
  /** The data that follows a `put-` call. */
  data(): AsyncIterable<Buffer>;
  reply(reply: RpcReply, data?: AsyncIterable<Buffer>): Promise<void>;
}

/** Replies once, or throws. */
export type Answerer = (exchange: Exchange) => Promise<void>;

/** Each connection is served on its own, so one that stalls holds up no other. */
export class RpcServer {
  private readonly gate: ProofGate;
  private readonly channels = new Set<Channel>();
  private readonly answering = new Set<Promise<unknown>>();
  /** Read at the start, since an upgrade replaces the package under a running authority. */
  private readonly version = packageVersion();
  private closing = false;

  constructor(
    private readonly token: string | undefined,
    private readonly answer: Answerer,
  ) {
    this.gate = new ProofGate(token);
  }

  /** Answers calls in turn until the client leaves. It never throws. */
  async serve(channel: Channel): Promise<void> {
    this.channels.add(channel);
    try {
      while (!this.closing && (await channel.hasMore()) && (await this.serveOne(channel)));
      await channel.hangUp();
    } catch {
      // The connection is gone, so there is nobody to tell.
    } finally {
      this.channels.delete(channel);
      channel.close();
    }
  }

  /** Finishes the calls under way, then drops every connection. */
  async close(): Promise<void> {
    this.closing = true;
    await Promise.allSettled(this.answering);
    for (const channel of this.channels) channel.close();
  }

  /** False when the two ends are no longer in step. */
  private async serveOne(channel: Channel): Promise<boolean> {
    let nonce = NO_NONCE;
    let token: string | undefined;
    let call: RpcCall;
    try {
      const envelope = await readEnvelope(channel, "call");
      nonce = envelope.nonce;
      // Only a caller that has proven the token gets a proof in reply. Anyone else could use one to guess the token offline.
      if (this.token !== undefined && isProven(this.token, "call", envelope)) token = this.token;
      this.gate.admit(envelope);
      call = await readBody(channel, "RpcCall", envelope);
    } catch (error) {
      await writeMessage(
        channel,
        "reply",
        { ...this.refusal(error), last: true },
        { nonce, time: this.gate.now(), token },
      );
      return false;
    }
    if (this.closing) return false;
    const answering = this.carryOut(channel, call, nonce);
    this.answering.add(answering);
    return answering.finally(() => this.answering.delete(answering));
  }

  private async carryOut(channel: Channel, call: RpcCall, nonce: string): Promise<boolean> {
    let unread = call.call.startsWith("put-");
    async function* data(): AsyncGenerator<Buffer> {
      yield* channel.readData();
      unread = false;
    }
    let replied = false;
    const reply: Exchange["reply"] = async (message, source) => {
      replied = true;
      await writeMessage(
        channel,
        "reply",
        { ...message, ...(source && { data: true }), ...(unread && { last: true }) },
        { nonce, time: this.gate.now(), token: this.token },
      );
      if (source) await channel.writeData(source);
    };
    channel.startPulse();
    try {
      await this.answer({ call, data, reply });
    } catch (error) {
      if (replied) throw error;
      await reply(this.refusal(error));
    }
    return !unread;
  }

  private refusal(error: unknown): RpcReply {
    const report = toAwbsError(error).toJSON();
    if (!dependsOnVersion(report)) return { error: report };
    return { error: { ...report, details: { ...report.details, authorityVersion: this.version } } };
  }
}
