import { HelperProcess } from "./helper-process.js";
import type { Git } from "./run.js";

export type ObjectType = "blob" | "tree" | "commit" | "tag";

interface ObjectInfo {
  oid: string;
  type: ObjectType;
  size: number;
}

/** Given an object's header, returns the function that receives its content. */
type ContentSink = (info: ObjectInfo) => (chunk: Buffer) => void;

interface Request {
  line: string;
  sink: ContentSink | undefined;
  retried: boolean;
  resolve(info: ObjectInfo | undefined): void;
  reject(error: unknown): void;
}

const REQUESTS_PER_PROCESS = 20_000;
const NEWLINE = 10;
const HEADER = /^([0-9a-f]+) (blob|tree|commit|tag) (\d+)$/;
const NO_OBJECT = / (missing|ambiguous|submodule)$/;

/** One `git cat-file` that answers all reads of objects and refs, in order and pipelined. */
export class CatFile {
  private readonly process: HelperProcess;
  private requests: Request[] = [];
  private answered = 0;
  private header = "";
  private body: { info: ObjectInfo; remaining: number; write: (chunk: Buffer) => void } | undefined;

  constructor(git: Git) {
    this.process = new HelperProcess(git, ["cat-file", "--batch-command"], {
      output: (chunk) => this.receive(chunk),
      ended: (error, signalled) => this.abandon(error, signalled),
    });
  }

  /** Undefined when `name`, an object id or a full ref name, names nothing. Content flows only to a `sink`. */
  request(name: string, sink?: ContentSink): Promise<ObjectInfo | undefined> {
    if (/[\n\r\0]/.test(name)) return Promise.resolve(undefined);
    const line = `${sink ? "contents" : "info"} ${name}\n`;
    return new Promise((resolve, reject) => this.send({ line, sink, retried: false, resolve, reject }));
  }

  warm(): void {
    this.process.warm();
  }

  close(): Promise<void> {
    return this.process.close();
  }

  private send(request: Request): void {
    if (this.requests.length === 0) this.process.retireAfter(REQUESTS_PER_PROCESS);
    this.requests.push(request);
    this.process.send(request.line);
  }

  private receive(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;)
      at = this.body ? this.readBody(chunk, at) : this.readHeader(chunk, at);
  }

  private readHeader(chunk: Buffer, at: number): number {
    const end = chunk.indexOf(NEWLINE, at);
    this.header += chunk.toString("latin1", at, end < 0 ? chunk.length : end);
    if (end < 0) return chunk.length;
    const match = HEADER.exec(this.header);
    const request = this.requests[this.answered];
    if (!request || !(match || NO_OBJECT.test(this.header))) {
      this.process.abort();
      return chunk.length;
    }
    this.header = "";
    const info = match ? { oid: match[1]!, type: match[2] as ObjectType, size: Number(match[3]) } : undefined;
    const { sink } = request;
    if (info && sink) this.body = { info, remaining: info.size, write: sink(info) };
    else this.answer(info);
    return end + 1;
  }

  private readBody(chunk: Buffer, at: number): number {
    const body = this.body!;
    if (body.remaining === 0) {
      this.body = undefined;
      this.answer(body.info);
      return at + 1;
    }
    const end = Math.min(chunk.length, at + body.remaining);
    body.write(chunk.subarray(at, end));
    body.remaining -= end - at;
    return end;
  }

  private answer(info: ObjectInfo | undefined): void {
    this.requests[this.answered++]!.resolve(info);
    if (this.answered < this.requests.length) return;
    this.requests = [];
    this.answered = 0;
    this.process.idle();
  }

  /**
   * Git dies on a damaged object, which must fail that request alone. It also dies of a Ctrl-C meant for
   * a command that we run, which must fail none.
   */
  private abandon(error: unknown, signalled: boolean): void {
    const [current, ...waiting] = this.requests.slice(this.answered);
    const untouched = !this.body;
    this.requests = [];
    this.answered = 0;
    this.header = "";
    this.body = undefined;
    if (current && signalled && untouched && !current.retried) this.send({ ...current, retried: true });
    else current?.reject(error);
    for (const request of waiting) this.send(request);
  }
}
