// Turns requests into entries, one on top of the other, in memory.
import { AwbsError } from "../base/errors.js";
import { hashJson, sha256 } from "../base/hash.js";
import { shortId } from "../base/ids.js";
import { printable } from "../base/text.js";
import type { Signer } from "../crypto/signature.js";
import type { AuthorityRequest, Outcome, Receipt, Schemas } from "../format/types.js";
import { checkInput, type ValidatedName } from "../format/validate.js";
import { encodeCommit, identityLine, OWN_IDENTITY } from "../git/commit.js";
import { requireFsckClean } from "../git/fsck-content.js";
import { requireLfsContent } from "../git/lfs-content.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { addSignedCommit, appendEntry } from "./append.js";
import { isLanding, receiptOf, type Head } from "../ledger/entry.js";
import { activeKeys } from "../ledger/keys.js";
import { LedgerState } from "../ledger/state.js";
import { SIGNING_RULES } from "../rules/formats.js";
import type { HeldKey } from "../keys/files.js";
import { OPERATIONS, type OperationName } from "./operations/index.js";
import type { DataCommit, OperationDefinition } from "./plan.js";

const VERSION_HINT = "Use the same version of git-awbs for the client and the authority.";

/** Gives a signer for one of the keys that are valid now, or says why there is none. */
export type SignerSource = (chainId: string, publicKeys: readonly string[]) => Promise<HeldKey>;

export function definitionOf({ name }: AuthorityRequest): OperationDefinition {
  if (Object.hasOwn(OPERATIONS, name)) return OPERATIONS[name as OperationName];
  throw new AwbsError("E_USAGE", `The authority has no operation "${printable(name)}".`, VERSION_HINT);
}

export const checkedParams = (request: AuthorityRequest): Schemas[ValidatedName] =>
  checkInput(definitionOf(request).schema, request.params, "Mend that value and run the command again.");

export class Transaction {
  readonly batch: ObjectBatch;
  readonly appended: Head[] = [];
  private signer: HeldKey | undefined;

  constructor(
    private readonly repo: Repository,
    public head: Head,
    private readonly signerSource: SignerSource,
  ) {
    this.batch = repo.objects.batch();
  }

  /** A request that fails leaves the transaction as it was. `offered` holds objects that are not stored yet. */
  async add(request: AuthorityRequest, time: string, offered?: ObjectBatch): Promise<Outcome> {
    const { repo, head } = this;
    const { operationId, expect, dryRun = false } = checkInput("AuthorityRequest", request, VERSION_HINT);
    const definition = definitionOf(request);
    const params = checkedParams(request);
    const batch = this.batch.batch(offered);
    const state = new LedgerState(batch, head.tree);
    const trusted = head.entry.trustedCommit;

    const named = operationId === undefined ? undefined : { operationId, hash: hashOf(request, definition) };
    const earlier = named && (await findEarlier(state, named));
    if (earlier) return this.outcome(earlier, { replayed: true });
    const { operation, commit, replay, dropped, statement } = await definition.plan(
      {
        repo,
        batch,
        state,
        head,
        trusted,
        rules: SIGNING_RULES,
        time,
        dryRun,
        onProgress: repo.onProgress,
        signer: () => this.signerFor(state),
      },
      params,
    );
    if (replay) return this.outcome(replay, { replayed: true });
    if (expect !== undefined && expect !== trusted) throw unexpected(expect, trusted);
    if (operation && isLanding(operation)) {
      await requireFsckClean(repo, operation.changes, operation.type);
      // A revert brings back pointers that have landed before, and Git LFS prunes only what a server has.
      if (operation.type !== "revert") {
        const arrival = { parent: trusted, tree: commit!.tree, edits: operation.changes };
        await requireLfsContent(repo, batch, { ...arrival, fetched: commit!.mergedParents?.[0] });
      }
    }
    if (!operation || dryRun) return this.outcome(null, { operation, dropped, statement });

    const signer = await this.signerFor(state);
    const trustedCommit = commit ? addDataCommit(batch, commit, trusted, time, signer) : trusted;
    this.head = await appendEntry(batch, head, { operation, trustedCommit, time, request: named }, signer);
    this.batch.absorb(batch);
    this.appended.push(this.head);
    return this.outcome(receiptOf(this.head), { operation, dropped });
  }

  private outcome(receipt: Receipt | null, rest: Partial<Outcome>): Outcome {
    return { receipt, trustedCommit: this.head.entry.trustedCommit, replayed: false, warnings: [], ...rest };
  }

  private async signerFor(state: LedgerState): Promise<HeldKey> {
    const valid = activeKeys(await state.file("keys"));
    if (!this.signer || !valid.includes(this.signer.publicKey))
      this.signer = await this.signerSource(this.head.chainId, valid);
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
    `Give this request an id of its own. \`git awbs ledger inspect ${sequence}\` shows the first.`,
  );

const unexpected = (expected: string, trustedCommit: string): AwbsError =>
  new AwbsError(
    "E_CONFLICT",
    `The trusted commit is ${shortId(trustedCommit)}, not ${shortId(expected)} as expected. Nothing changed.`,
    "See what landed with `git awbs log`, then run the command again with the new commit.",
    { trustedCommit },
  );

function addDataCommit(
  batch: ObjectBatch,
  { tree, message, author, mergedParents = [] }: DataCommit,
  trusted: string,
  time: string,
  signer: Signer,
): string {
  const commit = {
    tree,
    parents: [trusted, ...mergedParents],
    author: typeof author === "string" ? author : identityLine(author, time),
    committer: identityLine(OWN_IDENTITY, time),
    message: `${message}\n`,
  };
  return addSignedCommit(batch, encodeCommit(commit), signer);
}
