// Turns requests into entries, one on top of the other, in memory.
import { AwbsError, NothingLanded } from "../base/errors.js";
import { hashJson, sha256 } from "../base/hash.js";
import { shortId } from "../base/ids.js";
import { printable } from "../base/text.js";
import type { Signer } from "../crypto/signature.js";
import type { AuthorityRequest, Entry, Operation, Outcome, Receipt, Schemas } from "../format/types.js";
import { checkInput, type ValidatedName } from "../format/validate.js";
import { encodeCommit, identityLine } from "../git/commit.js";
import { requireFsckClean } from "../git/fsck-content.js";
import { requireLfsContent } from "../git/lfs-content.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import * as hints from "../hints/index.js";
import type { HeldKey } from "../keys/files.js";
import { isLanding, receiptOf, type Head } from "../ledger/entry.js";
import { activeKeys } from "../ledger/keys.js";
import { branchOf, movesTrustedCommit } from "../ledger/operation-types.js";
import { LedgerState } from "../ledger/state.js";
import { SIGNING_RULES } from "../rules/formats.js";
import { addSignedCommit, appendEntry } from "./append.js";
import { summariesToCarry } from "./carry-summaries.js";
import { checkRequired, withChecks } from "./check-record.js";
import { OPERATIONS, type OperationName } from "./operations/index.js";
import { requireOwnBranch } from "./operations/upstream.js";
import type { DataCommit, OperationDefinition, Plan } from "./plan.js";

const VERSION_HINT = "Use the same version of git-awbs for the client and the authority.";

/** Gives a signer for one of the keys that are valid now, or says why there is none. */
export type SignerSource = (chainId: string, publicKeys: readonly string[]) => Promise<HeldKey>;

export function definitionOf({ name }: AuthorityRequest): OperationDefinition {
  if (Object.hasOwn(OPERATIONS, name)) return OPERATIONS[name as OperationName];
  throw new AwbsError("E_USAGE", `The authority has no operation "${printable(name)}".`, VERSION_HINT);
}

export const checkedParams = (request: AuthorityRequest): Schemas[ValidatedName] =>
  checkInput(definitionOf(request).schema, request.params, "Mend that value and run the command again.");

/** A request that has been planned on the newest entry. Nothing is signed yet. */
interface Prepared {
  plan: Plan;
  /** The commit that a landing builds on. */
  parent: string;
  /** Holds the plan's new objects. */
  batch: ObjectBatch;
  state: LedgerState;
  time: string;
  named: Entry["request"];
}

export class Transaction {
  readonly batch: ObjectBatch;
  readonly appended: Head[] = [];
  private signer: HeldKey | undefined;

  /** Without a `signerSource` it is a rehearsal, which can prepare but not sign. `below` holds the objects of `head`. */
  constructor(
    private readonly repo: Repository,
    public head: Head,
    private readonly signerSource: SignerSource | undefined,
    below = repo.objects,
  ) {
    this.batch = below.batch();
  }

  /** A request that fails leaves the transaction as it was. `offered` holds objects that are not stored yet. */
  async add(
    request: AuthorityRequest,
    time: string,
    offered?: ObjectBatch,
    batchTree?: string,
  ): Promise<Outcome> {
    const prepared = await this.prepare(request, time, offered);
    const { operation: planned, commit, replay, dropped, statement, landings } = prepared.plan;
    if (landings) return this.addTogether(landings, request, time);
    if (replay) return this.outcome(replay, { replayed: true });
    if (!planned || request.dryRun) return this.outcome(null, { operation: planned, dropped, statement });
    if (branchOf(planned) && !request.params.made)
      throw new NothingLanded("E_CONFLICT", "The work now belongs on a branch.", "Run the command again.");
    const operation = isLanding(planned)
      ? withChecks(await prepared.state.file("policy"), planned, commit!.tree, { ...request, batchTree })
      : planned;
    await this.append(prepared, operation, await this.signerFor(prepared.state));
    return this.outcome(receiptOf(this.head), { operation, dropped });
  }

  /** Works out what a request would do, and throws if it may not. */
  async prepare(request: AuthorityRequest, time: string, offered?: ObjectBatch): Promise<Prepared> {
    const { repo, head } = this;
    const { operationId, expect, dryRun = false } = checkInput("AuthorityRequest", request, VERSION_HINT);
    const definition = definitionOf(request);
    const params = checkedParams(request);
    const batch = this.batch.batch(offered);
    const state = new LedgerState(batch, head.tree);
    const trusted = head.entry.trustedCommit;
    const named = operationId === undefined ? undefined : { operationId, hash: hashOf(request, definition) };
    const prepared = { parent: trusted, batch, state, time, named };

    const earlier = named && (await findEarlier(state, named));
    if (earlier) return { ...prepared, plan: { replay: earlier } };
    const plan = await definition.plan(
      {
        repo,
        batch,
        state,
        head,
        trusted,
        rules: SIGNING_RULES,
        time,
        dryRun,
        skipsDigests: !this.signerSource,
        onProgress: repo.onProgress,
        signer: () => this.signerFor(state),
      },
      params,
    );
    const { operation, commit, replay } = plan;
    if (!replay && expect !== undefined && expect !== trusted) throw unexpected(expect, trusted);
    const parent = (operation && branchOf(operation)?.parent) ?? trusted;
    if (operation && isLanding(operation)) {
      if (!branchOf(operation)) requireOwnBranch(await state.file("policy"));
      await requireFsckClean(repo, operation.changes, operation.type, batch);
      // A revert brings back pointers that have landed before, and Git LFS prunes only what a server has.
      if (operation.type !== "revert") {
        const arrival = { parent, tree: commit!.tree, edits: operation.changes };
        await requireLfsContent(repo, batch, { ...arrival, fetched: commit!.mergedParents?.[0] });
      }
    }
    if (operation && (operation.type === "upstream" || isLanding(operation)) && !branchOf(operation)) {
      const carried = await summariesToCarry(
        batch,
        state,
        trusted,
        commit?.tree ?? (await batch.treeOf(plan.existing!)),
      );
      if (carried) operation.carried = carried;
    }
    return { ...prepared, parent, plan };
  }

  /** Signs what was prepared last, and makes it the head. */
  async append(
    { plan: { commit, existing }, parent, batch, time, named }: Prepared,
    operation: Operation,
    signer: Signer,
  ): Promise<void> {
    const committer = identityLine(this.repo.committer, time);
    const trustedCommit =
      commit && !existing && movesTrustedCommit(operation)
        ? addDataCommit(batch, commit, { parent, committer, time }, signer)
        : (existing ?? this.head.entry.trustedCommit);
    this.head = await appendEntry(
      batch,
      this.head,
      { operation, trustedCommit, time, request: named },
      signer,
    );
    this.batch.absorb(batch);
    this.appended.push(this.head);
  }

  /** All or none. Only the last tree has to pass, because no other is ever the trusted one. */
  private async addTogether(
    requests: readonly AuthorityRequest[],
    { passes = [], dryRun }: AuthorityRequest,
    time: string,
  ): Promise<Outcome> {
    if (dryRun) throw new AwbsError("E_USAGE", "A batch has no dry run.", VERSION_HINT);
    const together = new Transaction(this.repo, this.head, this.signerSource, this.batch);
    const passed = passes[0]?.tree;
    const landings: NonNullable<Outcome["landings"]> = [];
    for (const [index, request] of requests.entries()) {
      if (!definitionOf(request).lands)
        throw new AwbsError("E_USAGE", `A batch cannot hold "${request.name}".`, VERSION_HINT);
      const batchTree = index < requests.length - 1 ? passed : undefined;
      const { receipt, operation, dropped } = await together.add(
        { ...request, passes },
        time,
        undefined,
        batchTree,
      );
      if (!receipt || !operation) throw checkRequired("A landing of the batch has nothing left to land.");
      landings.push({ receipt, operation, dropped });
    }
    if (passed && passed !== (await together.batch.treeOf(together.head.entry.trustedCommit)))
      throw checkRequired("The batch does not end at the tree that passed.");
    this.batch.absorb(together.batch);
    this.appended.push(...together.appended);
    this.head = together.head;
    return this.outcome(receiptOf(this.head), { landings });
  }

  private outcome(receipt: Receipt | null, rest: Partial<Outcome>): Outcome {
    return { receipt, trustedCommit: this.head.entry.trustedCommit, replayed: false, warnings: [], ...rest };
  }

  private async signerFor(state: LedgerState): Promise<HeldKey> {
    const valid = activeKeys(await state.file("keys"));
    if (!this.signer || !valid.includes(this.signer.publicKey))
      this.signer = await this.signerSource!(this.head.chainId, valid);
    return this.signer;
  }
}

function hashOf({ name, params }: AuthorityRequest, { incidental = [] }: OperationDefinition): string {
  return hashJson([
    name,
    Object.fromEntries(Object.entries(params).filter(([key]) => !incidental.includes(key))),
  ]);
}

async function findEarlier(
  state: LedgerState,
  { operationId, hash }: { operationId: string; hash: string },
): Promise<Receipt | undefined> {
  const used = await state.get("operations", sha256(operationId));
  if (used && used.requestHash !== hash) throw operationIdConflict(operationId, used.receipt);
  return used?.receipt;
}

export const operationIdConflict = (operationId: string, { sequence, type }: Receipt): AwbsError =>
  new AwbsError(
    "E_OPERATION_ID_CONFLICT",
    `Operation id "${printable(operationId)}" was used for another request (entry ${sequence}, ${type}).`,
    hints.useAnotherOperationId(sequence),
  );

const unexpected = (expected: string, trustedCommit: string): AwbsError =>
  new AwbsError(
    "E_CONFLICT",
    `The trusted commit is ${shortId(trustedCommit)}, not ${shortId(expected)} as expected. Nothing changed.`,
    hints.expectNewCommit(),
    { trustedCommit, expectedCommit: expected },
  );

function addDataCommit(
  batch: ObjectBatch,
  { tree, message, author, mergedParents = [] }: DataCommit,
  { parent, committer, time }: { parent: string; committer: string; time: string },
  signer: Signer,
): string {
  const commit = {
    tree,
    parents: [parent, ...mergedParents],
    author: typeof author === "string" ? author : identityLine(author, time),
    committer,
    message: `${message}\n`,
  };
  return addSignedCommit(batch, encodeCommit(commit), signer);
}
