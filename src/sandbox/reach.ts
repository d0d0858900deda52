// Which parts of the machine a sandboxed command can see. All that no rule names is read-only.
import { homedir, tmpdir, userInfo } from "node:os";
import { basename, dirname, join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import { isInside, lstat, realPath } from "../system/files.js";
import { existing } from "./existing.js";
import type { Openings } from "./profiles.js";
import { toolchainPaths } from "./toolchains.js";

/** "private" is empty and writable, "hidden" empty and read-only. "view" is covered by the command's view. */
export type Access = "private" | "hidden" | "read" | "write" | "view";

export interface Reach {
  /** Real paths, shallowest first. The deeper rule wins. */
  rules: { path: string; access: Access }[];
  /** The links by which opened paths were named, where a rule would hide them. */
  links: { path: string; target: string }[];
  home: string;
  /** The files in it of which the command gets a copy, relative to it. */
  copies: string[];
}

export interface Guarded {
  /** Never within reach: the Git directory, the keys and other workspaces. */
  sealed: string[];
  /** Out of reach but for what the user opens in them. */
  workTrees: string[];
  /** Where the authority listens, if that is a path. */
  sockets: string[];
}

const SHARED_PLACES = ["/tmp", "/var/tmp", "/run", "/var/run"];
const HOMES = ["/home", "/root", "/Users"];
const NAME_RESOLUTION = [
  "/etc/resolv.conf",
  "/etc/hosts",
  "/run/systemd/resolve",
  "/run/nscd",
  "/var/run/mDNSResponder",
];
const FALLBACK_HOME = "/run/home";

/** Where the command finds its home directory. */
export const homeOf = (host: NodeJS.ProcessEnv): string =>
  existing(host.HOME ?? homedir()).find((path) => path !== "/") ?? FALLBACK_HOME;

export function planReach(
  host: NodeJS.ProcessEnv,
  { sealed, workTrees, sockets }: Guarded,
  { allowRead, allowWrite, copy }: Openings,
  { network, needed, places }: { network: boolean; needed: string[]; places: string[] },
): Reach {
  const access = new Map<string, Access>();
  const put = (paths: readonly (string | undefined)[], kind: Access): void => {
    for (const path of paths.flatMap(existing)) if (path !== "/") access.set(path, kind);
  };
  const home = homeOf(host);
  const listeners = [...sockets, host.SSH_AUTH_SOCK, ...busPaths(host)].flatMap((path) => path || []);
  const settings = ["RUNTIME_DIR", "CONFIG_HOME", "DATA_HOME", "STATE_HOME"].map(
    (name) => host[`XDG_${name}`],
  );
  put([...HOMES, accountHome(), ...settings, host.GNUPGHOME], "hidden");
  // A server that starts again makes a new socket, which only the hiding of its directory would cover.
  put(
    listeners.map((path) => dirname(path)).filter((path) => dirname(path) !== "/"),
    "hidden",
  );
  put([...SHARED_PLACES, host.TMPDIR, tmpdir()], "private");
  access.set(home, "private");

  // A repository of dotfiles has the home directory as its work tree, and that is covered already.
  const checkouts = workTrees.filter((path) => path !== home);
  const closed = [...sealed, ...checkouts].flatMap(existing);
  const covered = [...access.keys()];
  const wanted = [...toolchainPaths(host, home, covered), ...needed, ...(network ? NAME_RESOLUTION : [])];
  const harmless = wanted.filter((named) =>
    existing(named).some(
      (path) => !closed.some((each) => isInside(path, each)) && !covered.some((each) => isInside(each, path)),
    ),
  );
  put(harmless, "read");
  put(checkouts, "hidden");
  const copies = copy.filter((name) => existing(join(home, name)).some((path) => lstat(path)?.isFile()));
  for (const path of [...allowRead, ...allowWrite, ...copies.map((name) => join(home, name))])
    refuseIfSealed(path, sealed);
  put(allowRead, "read");
  put(allowWrite, "write");
  put([...sealed, ...listeners], "hidden");
  for (const place of places) access.set(place, "view");

  const rules: Reach["rules"] = [];
  const around = (path: string): Access =>
    rules.findLast((rule) => isInside(path, rule.path))?.access ?? "read";
  const isBlank = (kind: Access): boolean => kind === "hidden" || kind === "private";
  for (const [path, kind] of [...access].sort(([a], [b]) => a.length - b.length)) {
    const isNeedless =
      kind === "hidden"
        ? isBlank(around(path)) || around(path) === "view"
        : kind === "read" && around(path) === "read";
    if (!isNeedless) rules.push({ path, access: kind });
  }
  const links = new Map<string, string>();
  for (const named of [...harmless, ...allowRead, ...allowWrite]) {
    const path = join(realPath(dirname(named)), basename(named));
    if (lstat(path)?.isSymbolicLink() && isBlank(around(path))) links.set(path, realPath(path));
  }
  return { rules, links: Array.from(links, ([path, target]) => ({ path, target })), home, copies };
}

function accountHome(): string | undefined {
  try {
    // System accounts have such homes as /bin and /usr/sbin.
    const { homedir: path } = userInfo();
    return lstat(path)?.uid === process.getuid?.() ? path : undefined;
  } catch {
    return undefined;
  }
}

const busPaths = ({ DBUS_SESSION_BUS_ADDRESS: address = "" }: NodeJS.ProcessEnv): string[] =>
  Array.from(address.matchAll(/[:,]path=([^,;]+)/g), ([, path]) => decodeURIComponent(path!));

function refuseIfSealed(path: string, sealed: readonly string[]): void {
  const holder = sealed.find((each) => isInside(realPath(path), each));
  if (holder === undefined) return;
  throw new AwbsError(
    "E_USAGE",
    `${printable(path)} cannot be opened to the command: the sandbox keeps ${printable(holder)} out of reach.`,
    "Show the database's files with --read, and untracked ones with --provide.",
  );
}
