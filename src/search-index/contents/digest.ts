// The part of indexing a file that a second core can do, while the main thread counts terms.
import { parentPort, Worker, workerData } from "node:worker_threads";
import { packagePath } from "../../system/package.js";
import { definedIn } from "./definitions.js";
import { signatureOf } from "./grams.js";

const ROLE = "git-awbs digests";

export interface Content {
  path: string;
  bytes: Uint8Array;
  /** The same array for a text file, the converted text of a document, and undefined for any other file. */
  text: Uint8Array | undefined;
}

export interface Digest {
  signature: Int32Array;
  definitions: string;
}

const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, length);

export const digestOf = ({ path, bytes, text }: Content): Digest => ({
  signature: signatureOf((text && text !== bytes ? [bytes, text] : [bytes]).map(asBuffer)),
  definitions: text ? definedIn(path, asBuffer(text)) : "",
});

export class DigestThread {
  private readonly worker = new Worker(packagePath("dist/search-index/contents/digest.js"), {
    workerData: ROLE,
    execArgv: [],
  });
  private readonly waiting: { resolve(digest: Digest): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;

  constructor() {
    this.worker.on("message", (digest: Digest) => this.waiting.shift()!.resolve(digest));
    this.worker.on("error", (error) => {
      this.failure = error;
      for (const { reject } of this.waiting.splice(0)) reject(error);
    });
  }

  readonly digestOf = (content: Content): Promise<Digest> => {
    const digest = new Promise<Digest>((resolve, reject) => {
      if (this.failure) throw this.failure;
      this.waiting.push({ resolve, reject });
      this.worker.postMessage(content);
    });
    // It is awaited later, in its turn.
    digest.catch(() => undefined);
    return digest;
  };

  async stop(): Promise<void> {
    await this.worker.terminate();
  }
}

if (workerData === ROLE)
  parentPort!.on("message", (content: Content) => parentPort!.postMessage(digestOf(content)));
