import { Worker } from "node:worker_threads";
import { packagePath } from "./package.js";

/** A thread whose `script` answers each message, in the order in which they come. Once it has failed, every question does. */
export class AnsweringThread<Question, Answer> {
  private readonly worker: Worker;
  private readonly waiting: { resolve(answer: Answer): void; reject(error: Error): void }[] = [];
  private failure: Error | undefined;

  constructor(script: string, workerData?: string) {
    this.worker = new Worker(packagePath(script), { workerData, execArgv: [] })
      .on("message", (answer: Answer) => this.waiting.shift()!.resolve(answer))
      .on("error", (error) => {
        this.failure = error;
        for (const { reject } of this.waiting.splice(0)) reject(error);
      });
  }

  get unanswered(): number {
    return this.waiting.length;
  }

  ask(question: Question): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      this.waiting.push({ resolve, reject });
      // It is copied. Once any buffer has been transferred, V8 makes every access to a typed array slower.
      this.worker.postMessage(question);
    });
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }
}
