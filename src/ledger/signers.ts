// Finds out who signed commits. That is most of the work of verifying a ledger, so for a long one threads share it.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { keyThatSigned } from "../crypto/signature.js";
import { loadSodium } from "../crypto/sodium.js";
import { detachSignature } from "../git/commit.js";
import { packagePath } from "../system/package.js";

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

class SignerThread {
  readonly waiting: { resolve(signers: Signers): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;
  readonly worker = new Worker(packagePath("dist/ledger/signer-thread.js"), { execArgv: [] })
    .on("message", (signers: Signers) => this.waiting.shift()!.resolve(signers))
    .on("error", (error) => {
      this.failure = error;
      for (const { reject } of this.waiting.splice(0)) reject(error);
    });

  signersOf(commits: readonly string[]): Promise<Signers> {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      this.waiting.push({ resolve, reject });
      this.worker.postMessage(commits);
    });
  }
}

export class SignerPool {
  private readonly threads: SignerThread[];

  constructor(expectedCommits: number) {
    const worthwhile = Math.min(Math.floor(expectedCommits / COMMITS_PER_THREAD), MAX_THREADS);
    const length = worthwhile && Math.min(worthwhile, availableParallelism());
    this.threads = Array.from({ length }, () => new SignerThread());
  }

  signersOf(commits: readonly string[]): Promise<Signers> {
    const [idlest] = this.threads.toSorted((a, b) => a.waiting.length - b.waiting.length);
    return idlest?.signersOf(commits) ?? signersOf(commits);
  }

  close(): void {
    for (const { worker } of this.threads) void worker.terminate();
  }
}
