// The part of indexing a file that needs nothing but its content, so that every core can take a share.
import { availableParallelism } from "node:os";
import { parentPort, workerData } from "node:worker_threads";
import { nameOf, parentOf } from "../../base/paths.js";
import { AnsweringThread } from "../../system/answering-thread.js";
import { isProse } from "../structure/languages.js";
import { countFields, type Counted } from "./counting.js";
import { definedIn } from "./definitions.js";
import { signatureOf } from "./grams.js";

const ROLE = "git-awbs digests";
const MOST_THREADS = 3;
/** With this much to do, a thread stays busy while the main thread writes a segment. */
const ENOUGH_BYTES = 24 * 1024 * 1024;

/** Code that is longer has nearly always been generated, and its start says what it is about. */
const RANKED_CODE_BYTES = 512 * 1024;

export interface Content {
  path: string;
  summary: string | undefined;
  /** Undefined for a file that is not read. */
  bytes?: Uint8Array;
  /** The same array for a text file, the converted text of a document, and undefined for any other file. */
  text?: Uint8Array | undefined;
}

export interface Digest extends Counted {
  signature: Int32Array | undefined;
}

const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, length);

export function digestOf({ path, summary = "", bytes, text }: Content): Digest {
  const isCode = text === bytes && !isProse(path);
  const counted = countFields({
    directory: Buffer.from(parentOf(path)),
    name: Buffer.from(nameOf(path)),
    summary: Buffer.from(summary),
    ...(text && {
      text: asBuffer(isCode ? text.subarray(0, RANKED_CODE_BYTES) : text),
      definition: Buffer.from(definedIn(path, asBuffer(text)), "latin1"),
    }),
  });
  const searched = bytes && (text && text !== bytes ? [bytes, text] : [bytes]);
  return { ...counted, signature: searched && signatureOf(searched.map(asBuffer)) };
}

class DigestThread extends AnsweringThread<readonly Content[], Digest[]> {
  /** How much it has still to do. */
  bytes = 0;

  constructor() {
    super("dist/search-index/contents/digest.js", ROLE);
  }

  digest(batch: readonly Content[], size: number): Promise<Digest[]> {
    this.bytes += size;
    const digests = this.ask(batch).finally(() => (this.bytes -= size));
    // It is awaited later, in its turn.
    digests.catch(() => undefined);
    return digests;
  }
}

/** Gives each batch to the thread that has least to do, or does it here if all have enough. */
export class Digester {
  private readonly threads: DigestThread[];

  constructor(withThreads: boolean) {
    const length = withThreads ? Math.min(availableParallelism() - 1, MOST_THREADS) : 0;
    this.threads = Array.from({ length }, () => new DigestThread());
  }

  digest(batch: readonly Content[], size: number): Digest[] | Promise<Digest[]> {
    const [thread] = this.threads.sort((left, right) => left.bytes - right.bytes);
    return thread && thread.bytes < ENOUGH_BYTES ? thread.digest(batch, size) : batch.map(digestOf);
  }

  async stop(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }
}

if (workerData === ROLE)
  parentPort!.on("message", (batch: Content[]) => parentPort!.postMessage(batch.map(digestOf)));
