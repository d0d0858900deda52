// The token never travels. Each end shows that it knows the token with an HMAC over the envelope.
import { createHmac, timingSafeEqual } from "node:crypto";
import { AwbsError } from "../base/errors.js";
import type { RpcEnvelope } from "../format/types.js";

export const WINDOW_MS = 60_000;

/** The direction is part of the proof, so that a call cannot be sent back as its own reply. */
export type Direction = "call" | "reply";

export function proofOf(token: string, direction: Direction, { hash, nonce, time }: RpcEnvelope): string {
  return createHmac("sha256", token)
    .update(`git-awbs ${direction}\n${hash}\n${nonce}\n${time}`)
    .digest("hex");
}

export function isProven(token: string, direction: Direction, envelope: RpcEnvelope): boolean {
  const { proof } = envelope;
  return (
    proof !== undefined &&
    timingSafeEqual(Buffer.from(proof), Buffer.from(proofOf(token, direction, envelope)))
  );
}

export const tokenNeeded = (): AwbsError =>
  new AwbsError(
    "E_UNAUTHORIZED",
    "The authority signs only for the holder of the controller token.",
    "Run the command again with --control-token-stdin and the token on standard input (in the library: controllerToken).",
    { tokenNeeded: true },
  );

/** Admits each proven call once. */
export class ProofGate {
  private readonly seen = new Map<string, number>();
  /** No call from before this time is admitted: its nonce may have been forgotten, or seen by an earlier process. */
  private floor = Date.now();
  private origin = this.floor - performance.now();

  constructor(private readonly token: string | undefined) {}

  /** Follows the system's clock forward but never back, which would make old calls good again. */
  now(): number {
    this.origin = Math.max(this.origin, Date.now() - performance.now());
    return Math.round(this.origin + performance.now());
  }

  admit(envelope: RpcEnvelope): void {
    const { proof, nonce, time } = envelope;
    if (this.token === undefined) {
      if (proof === undefined) return;
      throw new AwbsError(
        "E_UNAUTHORIZED",
        "This authority has no controller token, so it could not prove its answer.",
        "Run the command again without the token.",
      );
    }
    if (proof === undefined) throw tokenNeeded();
    if (!isProven(this.token, "call", envelope))
      throw new AwbsError(
        "E_UNAUTHORIZED",
        "The controller token is wrong.",
        "Give the token that the authority was started with.",
      );
    const now = this.now();
    this.forgetBefore(now - WINDOW_MS);
    if (this.seen.has(nonce) || time < this.floor || Math.abs(now - time) > WINDOW_MS) {
      throw new AwbsError(
        "E_UNAUTHORIZED",
        "The request is a replay, or its time is more than a minute off.",
        "Check the clock, then run the command again.",
      );
    }
    this.seen.set(nonce, time);
  }

  private forgetBefore(limit: number): void {
    for (const [nonce, time] of this.seen) {
      if (time >= limit) return;
      this.seen.delete(nonce);
      this.floor = Math.max(this.floor, time + 1);
    }
  }
}
