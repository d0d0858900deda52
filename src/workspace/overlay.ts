// Overlay mounts without privilege. Each lives in a namespace of its own, so it ends with the process that made it.
import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { AwbsError, catching } from "../base/errors.js";
import { makeDirectory } from "../system/files.js";

/** Where the mount appears in its staging directory. */
export const MOUNT_POINT = "merged";

export interface Overlay {
  /** Where it appears in the staging directory. */
  name: string;
  /** Topmost first. */
  layers: readonly string[];
  /** It must be on the file system of the staging directory. Without one, the mount is read-only. */
  upper?: string | undefined;
}

/** Prepares `stage`, and returns the words that, run there, mount the overlays and go on to the command that follows them. */
export function stageOverlays(stage: string, overlays: readonly Overlay[]): string[] {
  const mounts = overlays.map(({ name, layers, upper }) => {
    makeDirectory(join(stage, name));
    // The kernel's option string is short and gives "," and ":" a meaning, so it names links.
    const links = layers.map((layer, index) => {
      symlinkSync(layer, join(stage, `${name}-${index}`));
      return `${name}-${index}`;
    });
    let options = `userxattr,lowerdir=${links.join(":")}`;
    if (upper) {
      symlinkSync(upper, join(stage, `${name}-upper`));
      makeDirectory(join(stage, `${name}-work`));
      // Unless it is volatile, unmounting flushes the whole file system.
      options += `,upperdir=${name}-upper,workdir=${name}-work,volatile`;
    }
    return `mount -n -t overlay -o ${options} overlay ${name}`;
  });
  // The kernel leaves a directory there that not even its owner could remove.
  const script = overlays.some(({ upper }) => upper)
    ? `${mounts.join(" && ")}; failed=$?; chmod -fR u+rwx ./*-work; [ $failed = 0 ] && exec "$@"`
    : `${mounts.join(" && ")} && exec "$@"`;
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
  const words = [
    ...stageOverlays(stage, [{ name: MOUNT_POINT, layers: [lower], upper }]),
    "/bin/sh",
    "-c",
    trial,
  ];
  const failure = await catching(runTool(words, { cwd: stage, env }), "E_SANDBOX_UNAVAILABLE");
  return failure instanceof AwbsError ? failure : undefined;
}
