import { readlinkSync } from "node:fs";
import { join } from "node:path";
import type { AwbsError } from "../base/errors.js";
import { hashJson } from "../base/hash.js";
import { ifPresent, lstat, readText, replaceFile } from "../system/files.js";
import { bootId } from "../system/process-identity.js";
import { findProgram } from "../system/programs.js";

/** A trial that has passed is not repeated until the machine, the container or the tools change. */
export async function tryOnce(
  home: string,
  name: string,
  env: NodeJS.ProcessEnv,
  trial: () => Promise<AwbsError | undefined>,
): Promise<AwbsError | undefined> {
  const tools = ["bwrap", "unshare", "mount"].map((tool) => findProgram(env, tool));
  const circumstances = hashJson([
    bootId(),
    process.getuid?.(),
    ["user", "mnt"].map((kind) => ifPresent(() => readlinkSync(`/proc/self/ns/${kind}`))),
    // A process that is itself sandboxed may be allowed less.
    readText("/proc/self/status")?.match(/^(Seccomp|NoNewPrivs).*/gm),
    tools.map((path) => path && [path, lstat(path)?.ctimeMs]),
  ]);
  const file = join(home, "trials", name);
  if (process.platform === "linux" && readText(file) === circumstances) return undefined;
  const failure = await trial();
  if (!failure) replaceFile(file, circumstances);
  return failure;
}
