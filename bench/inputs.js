import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const ARCHIVE = "/usr/src/linux-source-6.1.tar.xz";
const KEPT = process.env.AWBS_BENCH_INPUTS ?? join(tmpdir(), "git-awbs-bench-inputs");

const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=", "-c", "gc.auto=0", ...args], {
    cwd,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });

/** Debian's Linux source, and three of its directories, each as one packed commit. They are made once. */
function prepareLinux() {
  if (existsSync(KEPT)) return;
  if (!existsSync(ARCHIVE))
    throw new Error("Install Debian's linux-source-6.1, or name a repository with --repo.");
  const draft = `${KEPT}.draft`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(join(draft, "large"), { recursive: true });
  execFileSync("tar", ["-xf", ARCHIVE, "--strip-components=1", "-C", join(draft, "large")]);
  for (const name of ["kernel", "lib", "mm"])
    cpSync(join(draft, "large", name), join(draft, "small", name), { recursive: true });
  for (const size of ["small", "large"]) {
    for (const command of ["init -q -b main", "add -f -A", "commit -q -m Linux", "repack -adq"])
      git(join(draft, size), ...command.split(" "));
  }
  renameSync(draft, KEPT);
}

/** Each input is a repository, the paths of a view of it, and the file that a cycle edits. */
export function inputsFor({ repo, read, write, size }) {
  if (repo) {
    if (write.length === 0)
      throw new Error("With --repo, name the view's directories with --write and --read.");
    const edited = git(repo, "ls-tree", "-r", "-z", "HEAD", ...write)
      .split("\0")
      .find((line) => line.startsWith("100644"));
    return [
      { size: "given", source: resolve(repo), read, write, edited: edited.slice(edited.indexOf("\t") + 1) },
    ];
  }
  prepareLinux();
  return [
    { size: "small", source: join(KEPT, "small"), read: ["lib"], write: ["mm"], edited: "mm/Makefile" },
    {
      size: "large",
      source: join(KEPT, "large"),
      read: ["Documentation"],
      write: ["fs"],
      edited: "fs/Makefile",
    },
  ].filter((input) => !size || input.size === size);
}
