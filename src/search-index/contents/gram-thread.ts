// Works out signatures on a second core, while the main thread counts terms.
import { parentPort, Worker, workerData } from "node:worker_threads";
import { packagePath } from "../../system/package.js";
import { signatureOf } from "./grams.js";

const ROLE = "git-awbs signatures";

export class GramThread {
  private readonly worker = new Worker(packagePath("dist/search-index/contents/gram-thread.js"), {
    workerData: ROLE,
    execArgv: [],
  });
  private readonly waiting: { resolve(signature: Int32Array): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;

  constructor() {
    this.worker.on("message", (signature: Int32Array) => this.waiting.shift()!.resolve(signature));
    this.worker.on("error", (error) => {
      this.failure = error;
      for (const { reject } of this.waiting.splice(0)) reject(error);
    });
  }

  signatureOf(contents: readonly Buffer[]): Promise<Int32Array> {
    const signature = new Promise<Int32Array>((resolve, reject) => {
      if (this.failure) throw this.failure;
      this.waiting.push({ resolve, reject });
      this.worker.postMessage(contents);
    });
    // It is awaited later, in its turn.
    signature.catch(() => undefined);
    return signature;
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }
}

if (workerData === ROLE) {
  parentPort!.on("message", (contents: Uint8Array[]) => {
    const buffers = contents.map(({ buffer, byteOffset, length }) => Buffer.from(buffer, byteOffset, length));
    parentPort!.postMessage(signatureOf(buffers));
  });
}
