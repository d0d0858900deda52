import { AwbsError, catching, toAwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import type { Pin } from "../format/types.js";
import type { Repository } from "../git/repository.js";
import * as hints from "../hints/index.js";
import { verifyChain, type ChainOptions } from "./chain.js";
import { readEntry, type Head } from "./entry.js";
import { noLedger, rewound, unknownChain } from "./errors.js";
import { pinForTip, Pins } from "./pins.js";
import { LEDGER_REF } from "./ref-names.js";
import { LedgerState } from "./state.js";
import { trustedPrefix } from "./trust.js";

export interface Snapshot {
  head: Head;
  state: LedgerState;
}

/** Reads the ledger of one clone, and verifies it against the clone's pin. */
export class Ledger {
  readonly pins: Pins;
  private known: Head | undefined;

  constructor(
    readonly repo: Repository,
    home: string,
  ) {
    this.pins = new Pins(home, repo.commonDir);
  }

  /** The newest entry. Only entries after the pin are verified, so this costs the same on any ledger. */
  async head(): Promise<Head> {
    const { pin, tip } = await this.locate();
    const head = (await this.extendPin(pin, tip)) ?? (await this.verifyAgainst(pin, tip, {}));
    return this.remember(pin, head);
  }

  async read(): Promise<Snapshot> {
    return this.at(await this.head());
  }

  at(head: Head): Snapshot {
    return { head, state: new LedgerState(this.repo.objects, head.tree) };
  }

  /** Verifies every entry from genesis. With `trust`, the chain must hold that entry, and is then pinned. */
  async verify({
    trust,
    visit,
  }: { trust?: string | undefined; visit?: ChainOptions["visit"] } = {}): Promise<Head> {
    const { pin, tip } = await this.locate();
    const head = await this.verifyAgainst(pin, tip, { trust, visit });
    if (pin?.chainId === head.chainId) return this.remember(pin, head);
    this.pins.set(head.chainId, head);
    return head;
  }

  /** Like `verify`, for a ledger that has only been fetched. It pins nothing. */
  verifyCandidate(tip: string, options: { trust: string; visit: ChainOptions["visit"] }): Promise<Head> {
    return this.verifyAgainst(this.pins.find(), tip, options);
  }

  /** Moves the pin back to a ledger that was restored on purpose. `entry` must name its last entry. */
  async accept(entry: string): Promise<Head> {
    const { pin, tip } = await this.locate();
    const head = await this.verifyAgainst(pin && { ...pin, entry: null }, tip, {});
    if (!head.hash.startsWith(entry.toLowerCase())) {
      throw new AwbsError(
        "E_USAGE",
        `The ledger ends at entry ${head.entry.sequence} (${head.hash}), not at ${printable(entry)}.`,
        hints.acceptHead(head.hash),
      );
    }
    this.pins.set(head.chainId, head);
    return head;
  }

  /** Pins an entry that this process has just made the head. */
  published(head: Head): void {
    this.known = head;
    this.pins.advance(head);
  }

  /** The pin is read first: a writer moves it after the ledger, so the other order could see a false rewind. */
  private async locate(): Promise<{ pin: Pin | undefined; tip: string }> {
    const pin = this.pins.find();
    const tip = await this.repo.refs.read(LEDGER_REF);
    if (!tip) throw noLedger(pin, this.repo.workTree !== null && !(await this.repo.findCommit("HEAD")));
    return { pin: pinForTip(pin, tip), tip };
  }

  /** Undefined when `tip` does not simply continue from the pin, for a reason that a full check will name. */
  private async extendPin(pin: Pin | undefined, tip: string): Promise<Head | undefined> {
    if (!pin?.entry) return undefined;
    const { commit, hash } = pin.entry;
    const extend = async (): Promise<Head | undefined> => {
      const pinned =
        this.known?.commit === commit ? this.known : await readEntry(this.repo.objects, commit, hash);
      if (pinned.hash !== hash) return undefined;
      return tip === commit ? pinned : verifyChain(this.repo, tip, { after: pinned });
    };
    const head = await catching(extend(), "E_LEDGER_INVALID", "E_CORRUPT", "E_GIT");
    return head instanceof AwbsError ? undefined : head;
  }

  private async verifyAgainst(
    pin: Pin | undefined,
    tip: string,
    { trust, visit }: { trust?: string | undefined; visit?: ChainOptions["visit"] },
  ): Promise<Head> {
    const wanted = trust === undefined ? undefined : trustedPrefix(trust);
    let [holdsPin, holdsTrust] = [!pin?.entry, false];
    const noteEach: ChainOptions["visit"] = (head, previous) => {
      holdsPin ||= head.commit === pin?.entry?.commit;
      holdsTrust ||= wanted !== undefined && head.hash.startsWith(wanted);
      return visit?.(head, previous);
    };
    const head = await catching(verifyChain(this.repo, tip, { visit: noteEach }), "E_LEDGER_INVALID");
    if (head instanceof AwbsError) {
      throw pin?.entry && pin.entry.commit !== tip
        ? new AwbsError(head.code, head.message, hints.restoreEntry(pin.entry.commit), head.details)
        : head;
    }
    if (wanted !== undefined && !holdsTrust) {
      throw new AwbsError(
        "E_UNKNOWN_CHAIN",
        `The ledger holds no entry ${wanted}.`,
        "Check the id, and fetch the ledger again from its owner.",
      );
    }
    if (pin?.chainId !== head.chainId && !holdsTrust) throw unknownChain(head, pin);
    if (pin?.chainId === head.chainId && !holdsPin) throw rewound(head, pin.entry!);
    return head;
  }

  private remember(pin: Pin | undefined, head: Head): Head {
    this.known = head;
    try {
      if (pin && !this.pins.isCurrent(pin, head)) this.pins.advance(head);
    } catch (error) {
      // Reading must work on a full or read-only disk. The old pin stays true, only less recent.
      if (toAwbsError(error).code !== "E_IO") throw error;
    }
    return head;
  }
}
