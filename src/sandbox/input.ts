import { createReadStream, createWriteStream, fstatSync, openSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { readText } from "../system/files.js";

/**
 * Our standard input, as a sandboxed command may have it. Through /proc it could open a file there again, for
 * writing, so it gets a copy of what is still unread. A pipe would take that away from the caller's next command.
 */
export async function confinedInput(stage: string): Promise<number | "inherit" | "ignore"> {
  const stats = fstatSync(0);
  if (stats.isDirectory()) return "ignore";
  if (process.platform !== "linux" || !stats.isFile()) return "inherit";
  const start = Number(/^pos:\s*(\d+)/m.exec(readText("/proc/self/fdinfo/0")!)![1]);
  const copy = join(stage, "input");
  await pipeline(createReadStream("", { fd: 0, start, autoClose: false }), createWriteStream(copy));
  return openSync(copy, "r");
}
