// Whether a sandbox can start here, found out by starting one.
import { AwbsError, catching } from "../base/errors.js";
import { runTool } from "../workspace/overlay.js";

export const SEATBELT = "/usr/bin/sandbox-exec";

/** The words that start every bubblewrap sandbox. */
export const BUBBLEWRAP =
  "bwrap --unshare-user --unshare-pid --unshare-ipc --unshare-cgroup-try --cap-drop ALL --die-with-parent --ro-bind / / --dev /dev --proc /proc".split(
    " ",
  );

/** Undoes, for the command, the deafness to signals that keeps bubblewrap alive around it. */
export const HEAR_SIGNALS = ["/usr/bin/env", "--default-signal", "--"];

/** Why no sandbox can start, or undefined when one can. */
export async function probeSandbox(env: NodeJS.ProcessEnv): Promise<AwbsError | undefined> {
  const onMac = process.platform === "darwin";
  const start = onMac ? [SEATBELT, "-p", "(version 1)(allow default)"] : [...BUBBLEWRAP, ...HEAR_SIGNALS];
  const trial = runTool([...start, "/bin/sh", "-c", ":"], { cwd: "/", env });
  const failure = await catching(trial, "E_SANDBOX_UNAVAILABLE");
  if (!(failure instanceof AwbsError)) return undefined;
  const cause = failure.message.replace(/^spawn (\S+) ENOENT/, "$1 is not installed");
  const remedy = onMac
    ? "Run it from a terminal that is not itself sandboxed"
    : "Install the bubblewrap package (`apt install bubblewrap`) and allow unprivileged user namespaces";
  return new AwbsError(
    "E_SANDBOX_UNAVAILABLE",
    `No sandbox can start: ${cause}`,
    `${remedy}, or give \`git awbs run\` --no-sandbox to let the command reach all that you can.`,
  );
}
