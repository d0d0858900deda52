// What an operation of the authority is: a function from the ledger and a request to plain data.
import type { Author, AuthorityRequest, Operation, PathReason, Receipt, Schemas } from "../format/types.js";
import type { ValidatedName } from "../format/validate.js";
import type { Repository } from "../git/repository.js";
import type { HeldKey } from "../keys/files.js";
import type { Head } from "../ledger/entry.js";
import type { Ground } from "../rules/landing.js";

export interface PlanContext extends Ground {
  repo: Repository;
  head: Head;
  time: string;
  dryRun: boolean;
  /** The key that would sign now, for an operation that does more with it than sign an entry. */
  signer(): Promise<HeldKey>;
}

export interface DataCommit {
  tree: string;
  message: string;
  /** A person, or the author line of an existing commit. */
  author: Author | string;
  /** Parents after the trusted commit. */
  mergedParents?: string[];
}

export interface Plan {
  /** Absent when there is nothing to record. */
  operation?: Operation;
  commit?: DataCommit;
  /** A stored commit that becomes the trusted one as it is. A landing still says in `commit` what it holds. */
  existing?: string | undefined;
  /** The request was already carried out. */
  replay?: Receipt;
  dropped?: PathReason[];
  /** What was signed in place of an entry. */
  statement?: string;
  /** The requests of a batch, which are planned in turn. */
  landings?: AuthorityRequest[];
}

export interface OperationDefinition<N extends ValidatedName = ValidatedName> {
  schema: N;
  /** Params that may differ between tries of one request, and so do not count against an operation id. */
  incidental?: readonly string[];
  /** Whether the checkout catches up afterwards. */
  movesCheckout?: boolean;
  /** Whether it makes a data commit, and so can be part of a batch. */
  lands?: boolean;
  plan(context: PlanContext, params: Schemas[N]): Promise<Plan>;
}

export const defineOperation = <N extends ValidatedName>(
  definition: OperationDefinition<N>,
): OperationDefinition<N> => definition;
