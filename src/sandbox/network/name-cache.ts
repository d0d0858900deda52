// Some clients, such as pnpm, open a connection to the proxy for each download. A resolver that limits its rate
// drops some of those hundreds of look-ups, and each loss costs five seconds.
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { getOrCreate } from "../../base/collections.js";

const KEPT_MS = 10_000;

export class NameCache {
  private readonly answers = new Map<string, Promise<LookupAddress[]>>();

  /** Empty when the name does not resolve. */
  addressesOf(host: string): Promise<LookupAddress[]> {
    return getOrCreate(this.answers, host, () =>
      lookup(host, { all: true })
        .catch(() => [])
        .finally(() => setTimeout(() => this.forget(host), KEPT_MS).unref()),
    );
  }

  forget(host: string): void {
    this.answers.delete(host);
  }
}
