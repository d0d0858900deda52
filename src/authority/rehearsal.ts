// The first step of a landing: what the authority would make of it, worked out with no lock and no key.
import type { AuthorityRequest, PathReason, Policy } from "../format/types.js";
import type { ObjectBatch } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { isLanding, type Head } from "../ledger/entry.js";
import { type Landing } from "../ledger/operation-types.js";
import { checksFor, type NamedCheck } from "../rules/checks.js";
import type { DataCommit } from "./plan.js";
import { Transaction } from "./transaction.js";

export interface Candidate extends DataCommit {
  /** The commit that it lands on. */
  parent: string;
  /** Its changes name their content, but lack its size and SHA-256. */
  operation: Landing;
  /** The checks that it must pass. */
  checks: NamedCheck[];
  policy: Policy;
  dropped: PathReason[] | undefined;
}

const NO_KEY = { publicKey: "0".repeat(64), sign: (): string => "unsigned" };

/** Candidates, each on top of the last. Nothing is stored. */
export class Rehearsal {
  private readonly transaction: Transaction;

  constructor(repo: Repository, head: Head) {
    this.transaction = new Transaction(repo, head, undefined);
  }

  /** Reads every object of the candidates. */
  get objects(): ObjectBatch {
    return this.transaction.batch;
  }

  /** Throws what the authority would. Undefined when the request has landed before, or lands nothing. */
  async add(request: AuthorityRequest, time: string, offered?: ObjectBatch): Promise<Candidate | undefined> {
    const prepared = await this.transaction.prepare(request, time, offered);
    const { operation, commit, dropped } = prepared.plan;
    if (!operation || !isLanding(operation)) return undefined;
    const policy = await prepared.state.file("policy");
    await this.transaction.append(prepared, operation, NO_KEY);
    return {
      ...commit!,
      parent: prepared.parent,
      operation,
      checks: checksFor(policy, operation.changes),
      policy,
      dropped,
    };
  }
}
