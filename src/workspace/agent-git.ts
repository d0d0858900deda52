// Reading a workspace's own repository, all of which is untrusted. Git never runs there. It runs in a directory of
// ours that holds only the regular files which it needs, so no setting, hook, link or alternate of the agent's counts.
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../base/limits.js";
import { nameOf, parentOf, splitNul } from "../base/paths.js";
import type { FileMode, WorkspaceRecord } from "../format/types.js";
import { configFile } from "../git/config.js";
import type { Repository } from "../git/repository.js";
import type { TreeFile } from "../git/tree.js";
import { inDirectory } from "../system/confined.js";
import { listDirectory, lstat, makeDirectory, readUntrustedFile, replaceFile } from "../system/files.js";
import { writeHistory } from "./history.js";
import { formatSettings, VIEW_REF } from "./own-repository.js";

const PATIENCE_MS = 60_000;
/** The empty extension that marks a sparse index. Only an "EOIE" extension and the checksum can follow it. */
const SPARSE_EXTENSION = "sdir\0\0\0\0";
const LAST_EXTENSIONS_BYTES = 84;

const inGitDirectory = <T>(root: string, directory: string, work: Parameters<typeof inDirectory<T>>[3]) =>
  inDirectory(root, directory ? `.git/${directory}` : ".git", { create: false }, work);

export const readGitFile = (root: string, path: string): Buffer | undefined =>
  inGitDirectory(root, parentOf(path), (at) => readUntrustedFile(at(nameOf(path)), LIMITS.recordBytes));

const readGitText = (root: string, path: string): string | undefined =>
  readGitFile(root, path)?.toString().trim();

const asId = (text = ""): string | undefined => /^[0-9a-f]{40}([0-9a-f]{24})?$/.exec(text)?.[0];

/** The commit that a branch or another ref of the workspace names. */
export function readOwnRef(root: string, ref: string): string | undefined {
  const packed = (): string | undefined =>
    readGitText(root, "packed-refs")
      ?.split("\n")
      .find((line) => line.endsWith(` ${ref}`))
      ?.split(" ")[0];
  return asId(readGitText(root, ref) ?? packed());
}

/** The file that holds the current commit, and that commit. Undefined if the agent made the repository into something else. */
export function agentHead(root: string): { file: string; tip: string | undefined } | undefined {
  const head = readGitText(root, "HEAD");
  if (asId(head)) return { file: "HEAD", tip: head };
  const ref = /^ref: (refs\/heads(?:\/[^./\s\0][^/\s\0]{0,200}){1,16})$/.exec(head ?? "")?.[1];
  return ref ? { file: ref, tip: readOwnRef(root, ref) } : undefined;
}

/** The output of a Git command, or undefined if the agent's files are not as it needs them. */
type Ask = (...args: string[]) => Promise<Buffer | undefined>;

function withGit<T>(repo: Repository, work: (ask: Ask, gitDir: string) => Promise<T>): Promise<T> {
  return repo.withScratch((gitDir) => {
    for (const name of ["refs", "objects/info"]) makeDirectory(join(gitDir, name));
    writeFileSync(join(gitDir, "HEAD"), "ref: refs/heads/none\n");
    writeFileSync(join(gitDir, "config"), configFile(formatSettings(repo)));
    const git = repo.git.at(gitDir, { GIT_DIR: gitDir });
    return work(async (...args) => {
      const ran = git.run(args, { signal: AbortSignal.timeout(PATIENCE_MS) });
      return (await ran.catch(() => undefined))?.stdout;
    }, gitDir);
  });
}

/** The regular files in a directory of the workspace's repository. */
const regularFiles = (root: string, directory: string): string[] =>
  inGitDirectory(root, directory, (at) =>
    listDirectory(at(".")).filter((name) => lstat(at(name))?.isFile()),
  ) ?? [];

/** The lines of `git ls-files` for the workspace's index; nothing if it cannot be read. */
function listIndex(repo: Repository, root: string, format: string): Promise<string[]> {
  const names = regularFiles(root, "").filter((name) => /^(index|sharedindex\.[0-9a-f]+)$/.test(name));
  if (!names.includes("index")) return Promise.resolve([]);
  return withGit(repo, async (ask, gitDir) => {
    const contents = names.map((name) => readGitFile(root, name) ?? Buffer.alloc(0));
    for (const [at, name] of names.entries()) writeFileSync(join(gitDir, name), contents[at]!);
    // Git reads a sparse index without its trees only if it may keep it sparse. But it then tries to make any other
    // index sparse too, and Git 2.39 crashes on one that holds a file from `git add --intent-to-add`.
    const isSparse =
      contents[names.indexOf("index")]!.subarray(-LAST_EXTENSIONS_BYTES).includes(SPARSE_EXTENSION);
    const settings = [
      "core.sparseCheckout=true",
      "core.sparseCheckoutCone=true",
      `index.sparse=${isSparse}`,
      "sparse.expectFilesOutsideOfPatterns=true",
    ].flatMap((setting) => ["-c", setting]);
    replaceFile(join(gitDir, "info/sparse-checkout"), "/*\n");
    return splitNul((await ask(...settings, "ls-files", format, "--sparse", "-z")) ?? Buffer.alloc(0));
  });
}

/** The files and links in the workspace's index. */
export async function stagedFiles(repo: Repository, root: string): Promise<TreeFile[]> {
  return (await listIndex(repo, root, "--stage")).flatMap((line) => {
    const [, mode, oid, path] = /^(100644|100755|120000) (\w+) \d\t(.*)$/s.exec(line) ?? [];
    return path ? [{ path, mode: mode as FileMode, oid: oid! }] : [];
  });
}

/** The files and directories that `git sparse-checkout` keeps off the disk. */
export async function sparsePaths(repo: Repository, root: string): Promise<string[]> {
  if (!regularFiles(root, "info").includes("sparse-checkout")) return [];
  return (await listIndex(repo, root, "-t")).flatMap((line) => /^S (.*?)\/?$/s.exec(line)?.[1] ?? []);
}

interface OwnHistory {
  head: string;
  /** The commit that holds the view as it is now. */
  view: string;
  ask: Ask;
}

/** Undefined if the agent is on the view's own commit, or has taken the repository apart. */
export async function withOwnHistory<T>(
  repo: Repository,
  { path: root, git, history, mounted }: WorkspaceRecord,
  baseCommit: string,
  work: (history: OwnHistory) => Promise<T>,
): Promise<T | undefined> {
  const [head, view] = [agentHead(root)?.tip, readOwnRef(root, VIEW_REF)];
  if (!head || !view || head === view) return undefined;
  return withGit(repo, async (ask, gitDir) => {
    const objects = join(gitDir, "objects");
    const directories = inGitDirectory(root, "objects", (at) => listDirectory(at("."))) ?? [];
    for (const directory of directories.filter((name) => /^([0-9a-f]{2}|pack)$/.test(name))) {
      makeDirectory(join(objects, directory));
      for (const name of regularFiles(root, `objects/${directory}`))
        if (/^([0-9a-f]+|[\w-]+\.(pack|idx))$/.test(name))
          symlinkSync(join(root, ".git/objects", directory, name), join(objects, directory, name));
    }
    // A workspace that version 0.1.0 made borrows the database's objects.
    if (git === "shared") writeFileSync(join(objects, "info/alternates"), `${repo.objectDirectory}\n`);
    // The history of a mounted view is not in its directory.
    if (history && mounted) await writeHistory(repo, baseCommit, { directory: gitDir, link: true });
    else if (history) writeFileSync(join(gitDir, "shallow"), readGitFile(root, "shallow") ?? "");
    return work({ head, view, ask });
  });
}
