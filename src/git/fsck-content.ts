// Git's fsck reads some files. A host that runs it on a push refuses all history that holds a bad one, and
// what has landed can never be taken out again.
import { join } from "node:path";
import { NothingLanded } from "../base/errors.js";
import { directoriesOf, mayBeReadByFsck, nameOf, splitNul } from "../base/paths.js";
import { printable } from "../base/text.js";
import type { FileMode } from "../format/types.js";
import * as hints from "../hints/index.js";
import { makeDirectory } from "../system/files.js";
import { encodePack } from "./pack-encoding.js";
import type { Repository } from "./repository.js";
import { gitFailure } from "./run.js";
import { DIRECTORY, GITLINK, REGULAR, type TreeEntry } from "./tree.js";
import type { FileEdit } from "./tree-walk.js";

const FINDING = /^error: object ([0-9a-f]+): (.*)/m;
const HINTS = {
  apply: "Mend that file in the workspace, then collect or apply it again.",
  commit: "Mend that file, stage it with `git add`, and run the command again.",
  adopt: hints.squashAndMend(),
  revert: hints.undoWithFileMended(),
};

/** Refuses edits that `git fsck` would. Each file that fsck reads is given to it in a tree of its own. */
export async function requireFsckClean(
  repo: Repository,
  edits: readonly FileEdit[],
  landing: keyof typeof HINTS,
  objects = repo.objects,
): Promise<void> {
  const written = edits.filter(({ after }) => after);
  const directories = Array.from(directoriesOf(written.map(({ path }) => path)), (path) => ({
    path,
    after: null,
  }));
  const suspects = [...written, ...directories].filter(({ path }) => mayBeReadByFsck(nameOf(path)));
  if (suspects.length === 0) return;
  const batch = repo.objects.batch();
  const standIn = (path: string): TreeEntry => ({
    mode: DIRECTORY,
    oid: batch.addTree(new Map([["file", { mode: REGULAR, oid: batch.add("blob", path) }]])),
  });
  const paths = new Map<string | undefined, string>();
  for (const { path, after } of suspects) {
    const entry =
      after && after.mode !== GITLINK
        ? { mode: after.mode, oid: batch.add("blob", await objects.read(after.oid, "blob")) }
        : standIn(path);
    paths.set(entry.oid, path).set(batch.addTree(new Map([[nameOf(path), entry]])), path);
  }
  const { status, stderr } = await repo.withScratch((scratch) => {
    makeDirectory(scratch);
    return repo.git.run(["index-pack", "--stdin", "--fsck-objects", join(scratch, "check.pack")], {
      input: encodePack(batch),
      config: ["core.fsync=none"],
      allow: [128],
    });
  });
  if (status === 0) return;
  const [, oid, problem] = FINDING.exec(stderr) ?? [];
  const path = paths.get(oid);
  if (path === undefined) throw gitFailure("index-pack", stderr);
  throw new NothingLanded(
    "E_SCOPE_VIOLATION",
    `${printable(path)} would fail \`git fsck\` (${printable(problem!)}), and hosts refuse such history.`,
    HINTS[landing],
    { violations: [{ path, reason: problem }] },
  );
}

/** Every version of a file that was written by a commit which `tip` reaches and `bases` do not. */
export async function versionsSince(
  { git }: Repository,
  tip: string,
  bases: readonly string[],
): Promise<FileEdit[]> {
  const { stdout: input } = await git.run(["rev-list", tip, "--not", ...bases]);
  const options = ["--stdin", "--root", "--no-commit-id", "-r", "-c", "--raw", "-z"];
  const fields = splitNul((await git.run(["diff-tree", ...options], { input })).stdout);
  const versions: FileEdit[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    // The mode in each parent and in the commit, their ids in the same order, then a status.
    const words = fields[at]!.split(" ");
    const [mode, oid] = [words[(words.length - 3) / 2]!, words.at(-2)!];
    if (Number(mode) !== 0) versions.push({ path: fields[at + 1]!, after: { mode: mode as FileMode, oid } });
  }
  return versions;
}
