// Which parts of the machine a sandboxed command can see. All that no rule names is read-only.
import { homedir, tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { printable } from "../base/text.js";
import { isInside, lstat, realPath, upFrom } from "../system/files.js";
import { pathEntries } from "../system/programs.js";
import { existing, linksOnTheWay } from "./existing.js";
import type { Openings } from "./profiles.js";
import { accessAt, fewestRules, isBlank, type PathAccess, type Rule } from "./rules.js";
import { reachedOpenly, toolchainPaths } from "./toolchains.js";

export interface Reach {
  /** Real paths, shallowest first. The deeper rule wins. */
  rules: Rule[];
  /** The links by which opened paths were named, where a rule would hide them. */
  links: { path: string; target: string }[];
  home: string;
  /** The files in it of which the command gets a copy, relative to it. */
  copies: string[];
}

export interface Guarded {
  /** Never within reach: the Git directory, the keys and other workspaces. */
  sealed: string[];
  /** The work trees and other copies of the database. They are out of reach, but for what the user opens in them. */
  copies: string[];
  /** Where the authority listens, if that is a path. */
  sockets: string[];
}

interface Needs {
  network: boolean;
  /** Paths to read, and programs to start, that may lie in a hidden place. */
  needed: string[];
  programs: string[];
  /** A PATH from `--env`. The command gets it as it was typed, so its links are needed too. */
  givenPath?: string | undefined;
  /** Where the view goes. */
  places: string[];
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
  { sealed, copies: checkedOut, sockets }: Guarded,
  { allowRead, allowWrite, links: linked, copy }: Openings,
  { network, needed, programs, givenPath, places }: Needs,
): Reach {
  const access = new Map<string, PathAccess>();
  const put = (paths: readonly (string | undefined)[], kind: PathAccess): void => {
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
  const checkouts = checkedOut
    .flatMap(existing)
    .filter((path) => path !== "/" && access.get(path) !== "private");
  const closed = new Set([...sealed.flatMap(existing), ...checkouts]);
  const isClosed = (path: string): boolean => upFrom(path).some((above) => closed.has(above));
  const covered = [...access.keys()];
  const given = pathEntries(givenPath);
  const tools = toolchainPaths([...pathEntries(host.PATH), ...given], programs, { home, covered, isClosed });
  const harmless = [...new Set([...tools, ...needed, ...given, ...(network ? NAME_RESOLUTION : [])])].filter(
    (named) => reachedOpenly(named, isClosed).some((path) => !covered.some((each) => isInside(each, path))),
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

  const rules = fewestRules(access);
  const opened = [...harmless, ...allowRead, ...allowWrite, ...linked].filter(
    (named) => existing(named).length > 0,
  );
  const links = [...new Set(opened.flatMap(linksOnTheWay))].filter((path) => isBlank(accessAt(rules, path)));
  return {
    rules: Array.from(rules, ([path, kind]) => ({ path, access: kind })),
    links: links.map((path) => ({ path, target: realPath(path) })),
    home,
    copies,
  };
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
