// Overlay mounts without privilege. Each lives in a namespace of its own, so it ends with the process that made it.
import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { AwbsError, catching } from "../base/errors.js";
import { makeDirectory, readText } from "../system/files.js";

export const bootId = (): string | undefined => readText("/proc/sys/kernel/random/boot_id");

/** Where the mount appears in its staging directory. */
export const MOUNT_POINT = "merged";

/**
 * Prepares `stage`, and returns the words that, run there, mount the layers (topmost first) and go on to the
 * command that follows them. `upper` must be on the file system of `stage`.
 */
export function stageOverlay(stage: string, layers: readonly string[], upper?: string): string[] {
  makeDirectory(join(stage, MOUNT_POINT));
  // The kernel's option string is short and gives "," and ":" a meaning, so it names links.
  layers.forEach((layer, index) => symlinkSync(layer, join(stage, `l${index}`)));
  let options = `userxattr,lowerdir=${layers.map((_, index) => `l${index}`).join(":")}`;
  if (upper) {
    symlinkSync(upper, join(stage, "upper"));
    makeDirectory(join(stage, "work"));
    // Unless it is volatile, unmounting flushes the whole file system.
    options += ",upperdir=upper,workdir=work,volatile";
  }
  const mount = `mount -n -t overlay -o ${options} overlay ${MOUNT_POINT}`;
  // The kernel leaves a directory there that not even its owner could remove.
  const script = upper
    ? `${mount}; failed=$?; chmod -fR u+rwx work; [ $failed = 0 ] && exec "$@"`
    : `${mount} && exec "$@"`;
  return ["unshare", "--user", "--map-root-user", "--mount", "/bin/sh", "-c", script, "sh"];
}

/** Runs one of the system's tools, and returns its output. */
export function runTool(
  [program, ...args]: readonly string[],
  { cwd, env, input }: { cwd: string; env: NodeJS.ProcessEnv; input?: Buffer },
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program!, args, { cwd, env, maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const hint = "Overlays need Linux 5.11, util-linux and unprivileged user namespaces.";
      const cause = (stderr.trim() || error.message).replace(/\.$/, "");
      reject(new AwbsError("E_SANDBOX_UNAVAILABLE", `${cause}.`, hint));
    });
    child.stdin!.on("error", () => undefined).end(input);
  });
}

/** Why a view cannot be mounted with `stage` on the file system of its upper directory, if so. */
export async function probeOverlay(stage: string, env: NodeJS.ProcessEnv): Promise<AwbsError | undefined> {
  const [lower, upper] = [join(stage, "old"), join(stage, "new")];
  makeDirectory(join(lower, "directory"));
  makeDirectory(upper);
  // Some file systems accept the mount, but cannot note that a directory was replaced.
  const trial = `cd ${MOUNT_POINT} && rmdir directory && mkdir directory`;
  const words = [...stageOverlay(stage, [lower], upper), "/bin/sh", "-c", trial];
  const failure = await catching(runTool(words, { cwd: stage, env }), "E_SANDBOX_UNAVAILABLE");
  return failure instanceof AwbsError ? failure : undefined;
}
