// Turns documents into text. A parser can hang or exhaust its memory on a bad file, so it runs in another process.
import { fork, spawn, type ChildProcess } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../../base/encoding.js";
import { extensionOf } from "../../base/paths.js";
import { lfsObjectPath, lfsPointerIn } from "../../git/lfs.js";
import type { Repository } from "../../git/repository.js";
import { withoutGitLocation } from "../../git/run.js";
import * as hints from "../../hints/index.js";
import { makeDirectory, readUntrustedFile } from "../../system/files.js";
import { packagePath } from "../../system/package.js";
import {
  MOST_CONVERTED_BYTES,
  MOST_FILE_BYTES,
  MOST_SECONDS,
  Unreadable,
  type Converted,
} from "./converted.js";
import type { ParseReply, ParseRequest } from "./parser-process.js";
import type { Reader } from "./readings.js";

const PARSER = "dist/search-index/documents/parser-process.js";

/** It takes one document at a time. Each method throws `Unreadable` for a file that has no text to give. */
export class Converter {
  private parser: ChildProcess | undefined;

  private constructor(private readonly repo: Repository) {}

  static async lend<T>(repo: Repository, work: (converter: Converter) => Promise<T>): Promise<T> {
    const converter = new Converter(repo);
    try {
      return await work(converter);
    } finally {
      converter.parser?.kill("SIGKILL");
    }
  }

  /** The blob may be a pointer of Git LFS. */
  async ofBlob(reader: Reader, path: string, blob: Buffer): Promise<Converted> {
    const pointer = lfsPointerIn(blob);
    if (pointer && pointer.size > MOST_FILE_BYTES) throw new Unreadable(Unreadable.TOO_LARGE);
    const bytes = pointer ? readUntrustedFile(lfsObjectPath(this.repo, pointer.oid), MOST_FILE_BYTES) : blob;
    if (!bytes) throw new Unreadable(hints.reindexAfterLfsFetch());
    return this.ofFile(reader, path, bytes);
  }

  ofFile({ name, command }: Reader, path: string, bytes: Buffer): Promise<Converted> {
    if (command !== undefined) return this.textconv(command, path, bytes);
    return this.parse({ format: name as ParseRequest["format"], bytes });
  }

  private async parse(request: ParseRequest): Promise<Converted> {
    const parser = (this.parser ??= fork(packagePath(PARSER), {
      execArgv: ["--max-old-space-size=768"],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    }));
    const reply = await new Promise<ParseReply>((resolve) => {
      const settle = (outcome: ParseReply): void => {
        clearTimeout(timer);
        parser.removeAllListeners().on("error", () => undefined);
        resolve(outcome);
      };
      const giveUp = (problem: string): void => {
        parser.kill("SIGKILL");
        this.parser = undefined;
        settle({ problem });
      };
      const timer = setTimeout(giveUp, MOST_SECONDS * 1000, Unreadable.TOO_SLOW);
      const stopped = (): void => giveUp("its parser stopped, perhaps for want of memory");
      parser.once("message", settle).once("exit", stopped).once("error", stopped).send(request);
    });
    if ("problem" in reply) throw new Unreadable(reply.problem);
    return reply;
  }

  /** Runs the command as Git does: by the shell, at the top of the work tree, with a temporary file as its argument. */
  private textconv(command: string, path: string, bytes: Buffer): Promise<Converted> {
    const { repo } = this;
    return repo.withScratch(async (scratch) => {
      makeDirectory(scratch);
      const file = join(scratch, `file.${extensionOf(path).replace(/\W/g, "")}`);
      writeFileSync(file, bytes);
      const child = spawn("sh", ["-c", `${command} "$@"`, command, file], {
        cwd: repo.top,
        env: withoutGitLocation(repo.env),
        stdio: ["ignore", "pipe", "ignore"],
        detached: true,
      });
      const output = await outputOf(child);
      try {
        return { text: decodeText(output, path), places: [] };
      } catch {
        throw new Unreadable("the output of its textconv command is not UTF-8");
      }
    });
  }
}

function outputOf(child: ChildProcess): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const parts: Buffer[] = [];
    let size = 0;
    const giveUp = (problem: string): void => {
      clearTimeout(timer);
      child.stdout!.destroy();
      reject(new Unreadable(problem));
      try {
        process.kill(-child.pid!, "SIGKILL");
      } catch {
        // The command and its children have ended already.
      }
    };
    const timer = setTimeout(giveUp, MOST_SECONDS * 1000, Unreadable.TOO_SLOW);
    child.stdout!.on("data", (part: Buffer) =>
      (size += part.length) > MOST_CONVERTED_BYTES ? giveUp(Unreadable.TOO_LONG) : parts.push(part),
    );
    child.on("error", () => giveUp("its textconv command cannot start"));
    child.on("close", (status) => {
      clearTimeout(timer);
      if (status === 0) resolve(Buffer.concat(parts));
      else reject(new Unreadable("its textconv command failed"));
    });
  });
}
