// What the programs on PATH need in order to run, where they are installed in a place that the sandbox hides.
import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isInside, lstat } from "../system/files.js";
import { pathEntries } from "../system/programs.js";
import { existing, linksOnTheWay } from "./existing.js";

/** What an installation keeps beside its `bin`. The rest stays hidden: ~/.cargo, for one, holds credentials. */
const PARTS =
  "bin sbin lib lib64 libexec include conf shims versions version installs plugins tools pyvenv.cfg".split(
    " ",
  );
const GO_PARTS = ["pkg", "src", "VERSION", "go.env"];
const PNPM_PARTS = ["global", "store", "nodejs", ".tools"];

/** What the version managers have installed in the home directory. A project's own files may lead there. */
const MANAGED = [
  ".rustup",
  ".local/share/uv/python",
  ".local/share/mise/installs",
  ".cache/node/corepack",
  ".tool-versions",
];
/** For a directory on PATH, what else its programs read in the home directory. */
const COMPANIONS: Record<string, string[]> = {
  ".local/share/mise/shims": [".config/mise/config.toml", ".local/state/mise/trusted-configs"],
};

/** The system's packages do not lead into a home directory, and there are thousands of them. */
const SYSTEM_DIRECTORY = /^(\/usr)?\/s?bin$/;
/** A script names its interpreter after `#!`, or after `exec` as pip's launchers and most wrappers do. */
const INTERPRETER = /(?:^#!|\bexec'?)[ \t]*["']?(\/[^\s"']+)/g;
const head = Buffer.alloc(1024);

/** The command's PATH. Links are resolved, since those that lead to a directory may lie in a hidden place. */
export const searchPath = (env: NodeJS.ProcessEnv): string[] => [
  ...new Set(pathEntries(env.PATH).map((entry) => existing(entry)[0] ?? entry)),
];

interface Surroundings {
  home: string;
  /** The directories that the sandbox covers. */
  covered: readonly string[];
  /** Whether an agent may have written at `path`. A link or a script there never makes the sandbox open another path. */
  isClosed: (path: string) => boolean;
}

/** The real path of `named`, unless that or a link on the way to it is closed. */
export const reachedOpenly = (named: string, isClosed: Surroundings["isClosed"]): string[] =>
  existing(named).filter((real) => !isClosed(real) && !linksOnTheWay(named).some(isClosed));

/** `named` are programs that must start besides those in the `searched` directories. */
export function toolchainPaths(
  searched: readonly string[],
  named: readonly string[],
  { home, covered, isClosed }: Surroundings,
): string[] {
  const isCovered = (path: string): boolean => covered.some((each) => isInside(path, each));
  const directories = [...new Set(searched.flatMap((entry) => reachedOpenly(entry, isClosed)))].filter(
    (path) => !SYSTEM_DIRECTORY.test(path),
  );
  const bins = new Set(directories.filter(isCovered));
  const paths = new Set(bins);
  const programs = new Set([...named, ...directories.flatMap(leadsOutOf)]);
  for (const program of programs) {
    const [real] = existing(program);
    const stats = real && lstat(real);
    if (!stats || !stats.isFile() || !(stats.mode & 0o111)) continue;
    const steps = [...linksOnTheWay(program), real];
    if (steps.some(isClosed)) continue;
    for (const interpreter of interpretersOf(real)) programs.add(interpreter);
    if (!steps.some(isCovered) || (real === program && bins.has(dirname(real)))) continue;
    paths.add(program).add(/^.*?\/node_modules(?=\/)/.exec(real)?.[0] ?? real);
    // A virtual environment's python is a link, and finds its packages from where the link is.
    for (const step of steps.filter(isCovered)) bins.add(dirname(step));
  }
  const inHome = [
    ...MANAGED,
    ...Object.entries(COMPANIONS).flatMap(([bin, needs]) => (bins.has(join(home, bin)) ? needs : [])),
  ];
  return [
    ...paths,
    ...[...bins].flatMap((bin) => (covered.includes(dirname(bin)) ? [] : installation(bin, home))),
    ...inHome.map((name) => join(home, name)),
  ];
}

function installation(bin: string, home: string): string[] {
  const prefix = dirname(bin);
  if (!/^(s?bin|shims)$/.test(basename(bin))) return [];
  const parts = [
    ...PARTS,
    // ~/.local/share is where applications keep their data, keyrings among it.
    ...(prefix === join(home, ".local") ? [] : ["share"]),
    ...(existing(join(prefix, "pkg", "tool")).length > 0 ? GO_PARTS : []),
    ...(basename(prefix) === "pnpm" ? PNPM_PARTS : []),
  ];
  return parts.map((part) => join(prefix, part));
}

/** The programs elsewhere that those in `directory` may need: its links, and the interpreters of its scripts. */
function leadsOutOf(directory: string): string[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
      const path = `${directory}/${entry.name}`;
      return entry.isSymbolicLink() ? path : entry.isFile() ? interpretersOf(path) : [];
    });
  } catch {
    return [];
  }
}

function interpretersOf(program: string): string[] {
  try {
    const descriptor = openSync(program, "r");
    const length = readSync(descriptor, head);
    closeSync(descriptor);
    if (length < 2 || head.toString("latin1", 0, 2) !== "#!") return [];
    return Array.from(head.toString("utf8", 0, length).matchAll(INTERPRETER), ([, path]) => path!);
  } catch {
    // A program may be executable and not readable.
    return [];
  }
}
