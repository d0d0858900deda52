import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { OTHER_INPUTS } from "./other-inputs.js";

const ARCHIVE = "/usr/src/linux-source-6.1.tar.xz";
const KEPT = process.env.AWBS_BENCH_INPUTS ?? join(tmpdir(), "git-awbs-bench-inputs");

const git = (cwd, args, input) =>
  execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=", "-c", "gc.auto=0", ...args], {
    cwd,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });

/** The repository called `name`, which `fill` makes the first time. */
function kept(name, fill) {
  const [path, draft] = [join(KEPT, name), join(KEPT, `${name}.draft`)];
  if (existsSync(path)) return path;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  git(draft, ["init", "-q", "-b", "main"]);
  fill(draft);
  git(draft, ["repack", "-adq"]);
  renameSync(draft, path);
  return path;
}

/** Debian's Linux source, or only its `directories`, as one commit. */
const linux = (directories) => (draft) => {
  if (!existsSync(ARCHIVE))
    throw new Error("Install Debian's linux-source-6.1, or name a repository with --repo.");
  const members = directories.map((name) => `linux-source-6.1/${name}`);
  execFileSync("tar", ["-xf", ARCHIVE, "--strip-components=1", "-C", draft, ...members]);
  git(draft, ["add", "-f", "-A"]);
  git(draft, ["commit", "-q", "-m", "Linux"]);
};

const imported = (stream) => (draft) =>
  git(draft, ["fast-import", "--quiet"], Buffer.concat(stream().map((part) => Buffer.from(part))));

const INPUTS = {
  small: {
    fill: linux(["kernel", "lib", "mm"]),
    read: ["lib"],
    write: ["mm"],
    edited: "mm/Makefile",
    outlined: "mm/util.c",
  },
  large: {
    fill: linux([]),
    read: ["Documentation"],
    write: ["fs"],
    edited: "fs/Makefile",
    outlined: "fs/open.c",
  },
  ...OTHER_INPUTS,
};

export function namedInput(name) {
  if (!INPUTS[name])
    throw new Error(`No input is called ${name}. There are: ${Object.keys(INPUTS).join(", ")}.`);
  const { stream, fill = imported(stream), ...view } = INPUTS[name];
  return { size: name, source: kept(name, fill), ...view };
}

/** Each input is a repository, the paths of a view of it, the file that a cycle edits, and perhaps one with an outline. */
export function inputsFor({ repo, read, write, input }) {
  if (repo) {
    if (write.length === 0)
      throw new Error("With --repo, name the view's directories with --write and --read.");
    const edited = git(repo, ["ls-tree", "-r", "-z", "HEAD", ...write])
      .split("\0")
      .find((line) => line.startsWith("100644"));
    return [
      { size: "given", source: resolve(repo), read, write, edited: edited.slice(edited.indexOf("\t") + 1) },
    ];
  }
  return input.map(namedInput);
}
