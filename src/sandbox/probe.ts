// Whether a sandbox can start here, found out by starting one.
import { AwbsError, catching } from "../base/errors.js";
import * as hints from "../hints/index.js";
import { readText } from "../system/files.js";
import { runTool } from "../workspace/overlay.js";

export const SEATBELT = "/usr/bin/sandbox-exec";

/** The words that start every bubblewrap sandbox. */
export const BUBBLEWRAP =
  "bwrap --unshare-user --unshare-pid --unshare-ipc --unshare-cgroup-try --cap-drop ALL --die-with-parent --ro-bind / / --dev /dev --proc /proc".split(
    " ",
  );

/** Set to 1 by Ubuntu 23.10 and later, where only programs with an AppArmor profile may use user namespaces. */
const APPARMOR_SETTING = "kernel.apparmor_restrict_unprivileged_userns";
/** The errors that bubblewrap prints under that restriction. */
const APPARMOR_SYMPTOM = /setting up uid map: Permission denied|loopback: Failed RTM_NEWADDR/;

/** Why no sandbox can start, or undefined when one can. */
export async function probeSandbox(env: NodeJS.ProcessEnv): Promise<AwbsError | undefined> {
  const onMac = process.platform === "darwin";
  const start = onMac ? [SEATBELT, "-p", "(version 1)(allow default)"] : BUBBLEWRAP;
  const trial = runTool([...start, "/bin/sh", "-c", ":"], { cwd: "/", env });
  const failure = await catching(trial, "E_SANDBOX_UNAVAILABLE");
  if (!(failure instanceof AwbsError)) return undefined;
  const missing = /^spawn (\S+) ENOENT/.exec(failure.message)?.[1];
  const cause = missing ? `${missing} is not installed.` : failure.message;
  const { blame, remedy } = diagnose(cause, !!missing);
  return new AwbsError(
    "E_SANDBOX_UNAVAILABLE",
    `No sandbox can start${blame}: ${cause}`,
    hints.runWithoutSandbox(remedy),
    { remedy },
  );
}

function diagnose(cause: string, isMissing: boolean): { blame: string; remedy: string } {
  if (process.platform === "darwin")
    return { blame: "", remedy: "Run it from a terminal that is not itself sandboxed" };
  if (isMissing) return { blame: "", remedy: "Install the bubblewrap package (`apt install bubblewrap`)" };
  const setting = readText(`/proc/sys/${APPARMOR_SETTING.replace(".", "/")}`)?.trim();
  if (setting === undefined ? !APPARMOR_SYMPTOM.test(cause) : setting !== "1")
    return { blame: "", remedy: "Allow unprivileged user namespaces, which bubblewrap needs" };
  return {
    blame: ", because AppArmor restricts user namespaces",
    remedy: `Lift that for all programs with \`echo ${APPARMOR_SETTING}=0 | sudo tee /etc/sysctl.d/60-userns.conf && sudo sysctl --system\``,
  };
}
