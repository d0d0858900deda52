// What the programs on PATH need in order to run, where they are installed in a place that the sandbox hides.
import { readdirSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { isInside } from "../system/files.js";
import { existing } from "./existing.js";

/** What an installation keeps beside its `bin`. The rest stays hidden: ~/.cargo, for one, holds credentials. */
const PARTS =
  "bin sbin lib lib64 libexec include conf shims versions version installs plugins tools pyvenv.cfg".split(
    " ",
  );
const GO_PARTS = ["pkg", "src", "VERSION", "go.env"];

/** For a directory on PATH, what else its programs read in the home directory. */
const COMPANIONS: Record<string, string[]> = {
  ".cargo/bin": [".rustup"],
  ".asdf/shims": [".tool-versions"],
  ".local/share/mise/shims": [".config/mise/config.toml", ".tool-versions"],
};

export const searchPath = (env: NodeJS.ProcessEnv): string[] => [
  ...new Set((env.PATH ?? "").split(delimiter).flatMap(existing)),
];

export function toolchainPaths(env: NodeJS.ProcessEnv, home: string, hidden: readonly string[]): string[] {
  const isHidden = (path: string): boolean => hidden.some((each) => isInside(path, each));
  const directories = searchPath(env).filter(isHidden);
  const installation = (directory: string): string[] => {
    const prefix = dirname(directory);
    if (!/^(s?bin|shims)$/.test(basename(directory)) || hidden.includes(prefix)) return [];
    // ~/.local/share is where applications keep their data, keyrings among it.
    const share = prefix === join(home, ".local") ? [] : ["share"];
    const go = existing(join(prefix, "pkg", "tool")).length > 0 ? GO_PARTS : [];
    return [...PARTS, ...share, ...go].map((part) => join(prefix, part));
  };
  const linked = directories.flatMap(linkTargets).filter(isHidden);
  const paths = [
    ...directories,
    ...linked.map((program) => /^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? program),
    ...[...new Set([...directories, ...linked.map((program) => dirname(program))])].flatMap(installation),
    ...Object.entries(COMPANIONS).flatMap(([directory, needs]) =>
      directories.includes(join(home, directory)) ? needs.map((name) => join(home, name)) : [],
    ),
  ];
  return [...new Set(paths)];
}

function linkTargets(directory: string): string[] {
  try {
    const links = readdirSync(directory, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    return links.flatMap(({ name }) => existing(join(directory, name)));
  } catch {
    return [];
  }
}
