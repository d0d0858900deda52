// Levels 3 and 4: a clone whose signing is done by a service with a repository of its own.
import { Turns } from "../../base/collections.js";
import { AwbsError, catching } from "../../base/errors.js";
import { canonicalJson } from "../../base/hash.js";
import { findChangeset } from "../../changeset/store.js";
import { advanceCheckout } from "../../checkout/advance.js";
import type {
  AuthorityRequest,
  AuthorityState,
  CheckoutReport,
  Outcome,
  Receipt,
  RpcCall,
  RpcReply,
} from "../../format/types.js";
import { hasLfs, lfsObjectsIn, usesLfs } from "../../git/lfs.js";
import type { ObjectBatch } from "../../git/objects.js";
import { storeObjects } from "../../git/pack.js";
import * as hints from "../../hints/index.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import { readEntry, receiptOf, type Head } from "../../ledger/entry.js";
import type { Ledger, Snapshot } from "../../ledger/ledger.js";
import { protectedRef } from "../../ledger/state.js";
import { asWriter } from "../../ledger/writer.js";
import { takeVerified, type Taken } from "../../remote/incoming.js";
import { parseAddress } from "../../rpc/address.js";
import { answerIn, callAuthority, type CallOptions, type Transport } from "../../rpc/client.js";
import { socketTransport } from "../../rpc/socket.js";
import { SshTransport } from "../../rpc/ssh.js";
import { definitionOf } from "../transaction.js";
import { heldWith, isComplete, lfsContent, objectsNamedIn, packOf, storeLfs, storePack } from "./transfer.js";

type Token = string | undefined;

export class ServiceClient {
  private readonly transport: Transport;
  private readonly fetches = new Turns();

  constructor(
    private readonly ledger: Ledger,
    address: string,
  ) {
    const parsed = parseAddress(address);
    this.transport =
      "socket" in parsed
        ? socketTransport(parsed.socket, hints.startService())
        : new SshTransport(ledger.repo, parsed);
  }

  /** A service that asks for its token is there, and is taken to be ready. */
  async state({ chainId }: Head, token: Token): Promise<AuthorityState> {
    try {
      return answerIn(await this.call({ call: "state", chainId }, { token }), "state");
    } catch (error) {
      return error instanceof AwbsError && error.details?.tokenNeeded ? "ready" : "unavailable";
    }
  }

  /** Fetches the service's new entries, verifies them deeply, and makes them this clone's. */
  takeNewEntries(token: Token, checkout: boolean): Promise<Taken & { head: Head }> {
    const { ledger } = this;
    const { repo } = ledger;
    return this.fetches.take(async () => {
      const head = await ledger.head();
      const receive: CallOptions["receive"] = (data) => storePack(repo, data);
      const tip = answerIn(
        await this.call({ call: "get-ledger", chainId: head.chainId, have: head.commit }, { token, receive }),
        "tip",
      );
      if (tip === head.commit) return { head, warnings: [] };
      if (!(await isComplete(repo, [tip], [head.commit])))
        throw notBelieved("sent a ledger with objects missing");
      const { sequence } = (await readEntry(repo.objects, tip)).entry;
      if (sequence < head.entry.sequence) throw rewoundService(sequence, head);
      await this.fetchLfs(head, tip, token);
      return takeVerified(ledger, tip, { checkout });
    });
  }

  async execute(request: AuthorityRequest, offered: ObjectBatch | undefined, token: Token): Promise<Outcome> {
    const snapshot = await this.ledger.read();
    const sent = await this.withChangesetCommit(request);
    if (offered) await storeObjects(this.ledger.repo, offered);
    await this.sendObjects(snapshot, sent.params, token);
    const reply = await this.call(
      { call: "execute", chainId: snapshot.head.chainId, request: sent },
      { token },
    );
    const { checkout: _theirs, ...outcome } = answerIn(reply, "outcome");
    const taken = await this.takeNewEntries(token, !request.dryRun).catch((error: unknown) => {
      if (!(error instanceof AwbsError) || !outcome.receipt) throw error;
      const message = `The authority reports entry ${outcome.receipt.sequence} for this request, but this clone could not confirm it. ${error.message}`;
      throw new AwbsError(
        error.code,
        message,
        `${error.hint} With --operation-id a request is safe to repeat.`,
        error.details,
      );
    });
    if (outcome.receipt) await this.confirm(outcome.receipt, taken.head);
    const movesCheckout = definitionOf(request).movesCheckout && !request.dryRun;
    return {
      ...outcome,
      warnings: [...outcome.warnings, ...taken.warnings],
      ...(movesCheckout && { checkout: taken.checkout ?? (await this.moveCheckout()) }),
    };
  }

  close(): void {
    if (this.transport instanceof SshTransport) this.transport.close();
  }

  private call(call: RpcCall, options: CallOptions): Promise<RpcReply> {
    return callAuthority(this.transport, call, options);
  }

  /** The service has no ref for a changeset that was collected here. */
  private async withChangesetCommit(request: AuthorityRequest): Promise<AuthorityRequest> {
    const { name, params } = request;
    if (!["apply", "reject"].includes(name) || params.commit) return request;
    const changeset = await findChangeset(this.ledger.repo, String(params.changesetId));
    return { ...request, params: { ...params, commit: changeset?.commit } };
  }

  /** LFS content goes first, so that no pointer lands without it. */
  private async sendObjects(snapshot: Snapshot, params: object, token: Token): Promise<void> {
    const { repo } = this.ledger;
    const { chainId } = snapshot.head;
    const objects = await objectsNamedIn(repo, snapshot, params);
    if (objects.length === 0) return;
    const held = await heldWith(repo, snapshot);
    const lfs = (await this.lfsIn(objects, held)).filter((oid) => hasLfs(repo, oid));
    const lacking = new Set(
      answerIn(await this.call({ call: "lacking", chainId, objects, lfs }, { token }), "lacking"),
    );
    repo.onProgress({ task: "Sending objects to the authority" });
    for (const oid of lfs)
      if (lacking.has(oid))
        await this.call({ call: "put-lfs", chainId, oid }, { token, send: lfsContent(repo, oid) });
    if (objects.some((oid) => lacking.has(oid)))
      await this.call({ call: "put-pack", chainId }, { token, send: packOf(repo, objects, held) });
  }

  /** Content that the service lacks must not stop the chain. Git LFS asks again when a file is checked out. */
  private async fetchLfs({ chainId, commit }: Head, tip: string, token: Token): Promise<void> {
    const { repo } = this.ledger;
    for (const oid of await this.lfsIn([tip], [commit])) {
      if (hasLfs(repo, oid)) continue;
      await catching(
        this.call({ call: "get-lfs", chainId, oid }, { token, receive: (data) => storeLfs(repo, oid, data) }),
        "E_NOT_FOUND",
      );
    }
  }

  private async lfsIn(include: string[], exclude: string[]): Promise<string[]> {
    const { repo } = this.ledger;
    if (!usesLfs(repo)) return [];
    return [...new Set((await lfsObjectsIn(repo, include, exclude)).map(({ oid }) => oid))];
  }

  /** A receipt counts only when the signed ledger holds its entry. */
  private async confirm(receipt: Receipt, head: Head): Promise<void> {
    for await (const entry of entriesBackFrom(this.ledger.repo, head)) {
      if (entry.entry.sequence > receipt.sequence) continue;
      if (canonicalJson(receiptOf(entry)) === canonicalJson(receipt)) return;
      break;
    }
    throw notBelieved("gave a receipt that its ledger does not hold");
  }

  private moveCheckout(): Promise<CheckoutReport> {
    return asWriter(this.ledger, async ({ session, head, state }) =>
      advanceCheckout(this.ledger.repo, session, {
        branch: await protectedRef(state),
        to: head.entry.trustedCommit,
      }),
    );
  }
}

const notBelieved = (problem: string): AwbsError =>
  new AwbsError(
    "E_LEDGER_INVALID",
    `The endpoint that awbs.authority names ${problem}, so it is not believed.`,
    hints.verifyService(),
  );

const rewoundService = (sequence: number, { entry }: Head): AwbsError =>
  new AwbsError(
    "E_LEDGER_REWOUND",
    `The authority's ledger ends at entry ${sequence}, but this clone has verified entry ${entry.sequence}.`,
    "Have its owner fetch refs/awbs/ledger from this clone, then run the command again.",
  );
