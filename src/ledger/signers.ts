// Finds out who signed commits. That is most of the work of verifying a ledger, so for a long one threads share it.
import { availableParallelism } from "node:os";
import { keyThatSigned } from "../crypto/signature.js";
import { loadSodium } from "../crypto/sodium.js";
import { detachSignature } from "../git/commit.js";
import { AnsweringThread } from "../system/answering-thread.js";

/** A thread takes as long to start as this many signatures take to check. */
const COMMITS_PER_THREAD = 1000;
const MAX_THREADS = 3;

/** For each commit, the key whose valid signature it bears. */
type Signers = (string | undefined)[];

export async function signersOf(commits: readonly string[]): Promise<Signers> {
  const sodium = await loadSodium();
  return commits.map((text) => {
    const signed = detachSignature(text);
    return signed && keyThatSigned(sodium, signed.unsigned, signed.armored);
  });
}

export class SignerPool {
  private readonly threads: AnsweringThread<readonly string[], Signers>[];

  constructor(expectedCommits: number) {
    const worthwhile = Math.min(Math.floor(expectedCommits / COMMITS_PER_THREAD), MAX_THREADS);
    const length = worthwhile && Math.min(worthwhile, availableParallelism());
    this.threads = Array.from({ length }, () => new AnsweringThread("dist/ledger/signer-thread.js"));
  }

  signersOf(commits: readonly string[]): Promise<Signers> {
    const [idlest] = this.threads.toSorted((a, b) => a.unanswered - b.unanswered);
    return idlest?.ask(commits) ?? signersOf(commits);
  }

  close(): void {
    for (const thread of this.threads) void thread.stop();
  }
}
