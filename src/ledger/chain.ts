import { isUtf8 } from "node:buffer";
import { chunks } from "../base/collections.js";
import { AwbsError, hasCode } from "../base/errors.js";
import { canonicalJson, sha256 } from "../base/hash.js";
import type { KeyRing } from "../format/types.js";
import { detachSignature } from "../git/commit.js";
import type { Repository } from "../git/repository.js";
import {
  aroundOperation,
  isLanding,
  parseEntryCommit,
  readEntry,
  unsignedEntryCommit,
  type Head,
} from "./entry.js";
import { invalidLedger } from "./errors.js";
import { activeKeys, keysAfter } from "./keys.js";
import { movesTrustedCommit } from "./operation-types.js";
import { SignerPool } from "./signers.js";
import { LedgerState } from "./state.js";

const [BATCH_COMMITS, BATCHES_AHEAD] = [32, 8];

interface Stored {
  commit: string;
  data: Buffer;
}

interface Signed extends Stored {
  text: string;
  /** The key whose valid signature it bears. */
  signer: string | undefined;
}

export interface ChainOptions {
  /** An entry already verified. Only those after it are checked. */
  after?: Head | undefined;
  /** Sees each entry, oldest first, once it has been verified. */
  visit?: (head: Head, previous: Head | undefined) => void | Promise<void>;
}

/** Checks the link and the signature of every entry up to `tip`. The caller must check that it is the right chain. */
export async function verifyChain(
  repo: Repository,
  tip: string,
  { after, visit }: ChainOptions = {},
): Promise<Head> {
  let pool: SignerPool | undefined;
  try {
    const count = (await readEntry(repo.objects, tip)).entry.sequence - (after?.entry.sequence ?? -1);
    pool = new SignerPool(count);
    const commits = await lastCommits(repo, tip, count);
    let keys = after ? await new LedgerState(repo.objects, after.tree).file("keys") : [];
    let previous = after;
    let done = 0;
    for await (const batch of readAhead(commits, (some) => readSigned(repo, pool!, some))) {
      for (const stored of batch) {
        const head = verifyEntry(stored, previous, keys);
        keys = keysAfter(keys, head.entry);
        if (visit) await visit(head, previous);
        previous = head;
      }
      repo.onProgress({ task: "Verifying the ledger", done: (done += batch.length), total: commits.length });
    }
    if (previous?.commit !== tip)
      throw invalidLedger(`commit ${tip} does not follow entry ${previous?.entry.sequence}`);
    if (leavesBatchOpen(previous))
      throw invalidLedger(`it ends inside a batch, at entry ${previous.entry.sequence}`);
    return previous;
  } catch (error) {
    if (!(error instanceof AwbsError) || hasCode(error, "E_LEDGER_INVALID", "E_FORMAT_TOO_NEW", "E_IO"))
      throw error;
    throw invalidLedger(error.message.replace(/\.$/, ""));
  } finally {
    pool?.close();
  }
}

async function lastCommits(repo: Repository, tip: string, wanted: number): Promise<string[]> {
  if (wanted <= 1) return wanted === 1 ? [tip] : [];
  return (
    await repo.git.lines(["rev-list", "--first-parent", `--max-count=${Math.min(wanted, 2 ** 31 - 1)}`, tip])
  ).reverse();
}

const readCommits = (repo: Repository, commits: readonly string[]): Promise<Stored[]> =>
  Promise.all(commits.map(async (commit) => ({ commit, data: await repo.objects.read(commit, "commit") })));

async function readSigned(repo: Repository, pool: SignerPool, commits: readonly string[]): Promise<Signed[]> {
  const stored = await readCommits(repo, commits);
  const texts = stored.map(({ data }) => data.toString());
  const signers = await pool.signersOf(texts);
  return stored.map((each, at) => ({ ...each, text: texts[at]!, signer: signers[at] }));
}

/** The next batches are read while the caller works on this one. */
async function* readAhead<T>(
  commits: readonly string[],
  read: (some: string[]) => Promise<T>,
): AsyncGenerator<T> {
  const ahead: Promise<T>[] = [];
  for (const some of chunks(commits, BATCH_COMMITS)) {
    const batch = read(some);
    batch.catch(() => undefined);
    if (ahead.push(batch) > BATCHES_AHEAD) yield ahead.shift()!;
  }
  yield* ahead;
}

function verifyEntry(
  { commit, data, text, signer }: Signed,
  previous: Head | undefined,
  keys: KeyRing,
): Head {
  const head = parseEntryCommit(commit, text);
  const { entry } = head;
  const signed = isUtf8(data) ? detachSignature(text) : undefined;
  const signers = activeKeys(previous ? keys : keysAfter([], entry));
  const operation = canonicalJson(entry.operation);
  const [before, after] = aroundOperation(entry);
  const problem =
    linkProblem(head, sha256(operation), previous) ||
    (signed?.unsigned !== unsignedEntryCommit(head, before + operation + after, previous) &&
      "is not stored as its content requires") ||
    (!signers.includes(entry.signer) && "names a signer that was not valid then") ||
    (signer !== entry.signer && "has a wrong signature");
  if (problem) throw invalidLedger(`entry ${entry.sequence} (commit ${commit}) ${problem}`);
  return head;
}

/** The landings of a batch become trusted together, because only the last one's tree has passed the checks. */
const leavesBatchOpen = ({ entry }: Head): boolean => "batchTree" in entry.operation;

function linkProblem({ entry }: Head, operationHash: string, previous: Head | undefined): string | false {
  const { operation } = entry;
  const follows =
    entry.sequence === (previous ? previous.entry.sequence + 1 : 0) &&
    entry.chainId === (previous?.chainId ?? null) &&
    entry.previousEntryHash === (previous?.hash ?? null) &&
    entry.parentTrustedCommit === (previous?.entry.trustedCommit ?? null) &&
    (entry.type === "genesis") === !previous;
  if (!follows) return "does not follow the entry before it";
  if (previous && entry.formatVersion < previous.entry.formatVersion)
    return "has an older format than the entry before it";
  if (entry.type !== operation.type || entry.operationHash !== operationHash)
    return "does not match its operation";
  if (previous && leavesBatchOpen(previous) && !isLanding(operation)) return "interrupts a batch of landings";
  const moved = entry.trustedCommit !== entry.parentTrustedCommit;
  return (
    previous !== undefined &&
    moved !== movesTrustedCommit(operation) &&
    "does not move the trusted commit as its type says"
  );
}

/** The entries from `head` back to genesis. They are as trustworthy as `head`, which links to them by hash. */
export async function* entriesBackFrom(repo: Repository, head: Head): AsyncGenerator<Head> {
  let current = head;
  yield current;
  for (let size = 64; current.entry.sequence > 0; size *= 4) {
    const wanted = `--max-count=${Math.min(size, current.entry.sequence)}`;
    const commits = await repo.git.lines(["rev-list", "--first-parent", "--skip=1", wanted, current.commit]);
    if (commits.length === 0) throw invalidLedger(`entry ${current.entry.sequence - 1} is missing`);
    for await (const batch of readAhead(commits, (some) => readCommits(repo, some))) {
      for (const { commit, data } of batch) {
        const earlier = parseEntryCommit(commit, data.toString());
        if (earlier.hash !== current.entry.previousEntryHash)
          throw invalidLedger(`commit ${commit} is out of place`);
        yield (current = earlier);
      }
    }
  }
}
