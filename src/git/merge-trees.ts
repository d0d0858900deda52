// Git's own three-way merge of trees. It runs on a scratch object store, so the repository gains nothing.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BoundedCache, mapInChunks } from "../base/collections.js";
import { limitError, LIMITS } from "../base/limits.js";
import { splitNul } from "../base/paths.js";
import { printable } from "../base/text.js";
import type { FileMode } from "../format/types.js";
import { makeDirectory } from "../system/files.js";
import { encodeCommit, ownCommit } from "./commit.js";
import { ruleFilesAbove } from "./convert.js";
import { writeLooseObjects } from "./loose.js";
import type { ObjectBatch } from "./objects.js";
import type { Repository } from "./repository.js";
import { gitFailure, type Git } from "./run.js";
import { asFile, ATTRIBUTES_FILE } from "./tree.js";
import { diffTrees, editTree, entryAt, type FileEdit } from "./tree-walk.js";
import { unstoredObjects } from "./unstored.js";

interface Sides {
  base: string;
  /** Its attributes choose the merge drivers. */
  ours: string;
  theirs: string;
}

export type TreeMerge = { tree: string; conflicts?: undefined } | { conflicts: string[] };

interface CleanMerge {
  /** The edits that turn our side into the merged tree. */
  edits: FileEdit[];
  /** The content that neither side had. */
  contents: Buffer[];
}

/** A landing is planned before its checks and again when it is signed. A merge driver could answer differently the second time. */
const remembered = new WeakMap<Repository, BoundedCache<CleanMerge>>();

const weigh = ({ edits, contents }: CleanMerge): number =>
  contents.reduce((sum, { length }) => sum + length, 200 * (edits.length + 1));

/** The merged tree and its new content go into `batch`, which must be able to read all three sides. */
export async function mergeTrees(repo: Repository, batch: ObjectBatch, sides: Sides): Promise<TreeMerge> {
  const cache = remembered.get(repo) ?? new BoundedCache(64_000_000, weigh);
  remembered.set(repo, cache);
  const key = sides.base + sides.ours + sides.theirs;
  const merged = cache.get(key) ?? (await repo.withScratch((scratch) => askGit(repo, batch, sides, scratch)));
  if ("conflicts" in merged) return merged;
  cache.set(key, merged);
  for (const content of merged.contents) batch.add("blob", content);
  return { tree: await editTree(batch, sides.ours, merged.edits) };
}

async function askGit(
  repo: Repository,
  batch: ObjectBatch,
  sides: Sides,
  scratch: string,
): Promise<CleanMerge | { conflicts: string[] }> {
  const { git, commits } = await prepare(repo, batch, sides, scratch);
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ...commits];
  const { status, stdout, stderr } = await git.run(args, { allow: [1] });
  const [tree, ...conflicts] = splitNul(stdout);
  if (!tree) throw gitFailure("merge-tree", stderr);
  if (status !== 0) return { conflicts };
  const edits = parseRawDiff((await git.run(["diff-tree", "-r", "-z", "--raw", sides.ours, tree])).stdout);
  const contents: Buffer[] = [];
  for (const { path, after } of edits) {
    const inputs = await mapInChunks([sides.ours, sides.theirs], async (side) =>
      asFile(await entryAt(batch, side, path)),
    );
    if (!after || inputs.some((input) => input?.oid === after.oid)) continue;
    const content = await readMerged(git, path, after.oid);
    contents.push(content);
    // A driver can report success and still leave conflict markers.
    let added = countMarkers(content);
    for (const input of inputs)
      if (input && added > 0) added -= countMarkers(await batch.read(input.oid, "blob"));
    if (added > 0) conflicts.push(path);
  }
  return conflicts.length > 0 ? { conflicts } : { edits, contents };
}

/** Git 2.39 takes neither a merge base nor a source of attributes, so it gets three commits and a work tree. */
async function prepare(
  repo: Repository,
  batch: ObjectBatch,
  { base, ours, theirs }: Sides,
  scratch: string,
): Promise<{ git: Git; commits: string[] }> {
  const [objects, workTree] = [join(scratch, "objects"), join(scratch, "tree")];
  const lent = await unstoredObjects(repo, batch, [base, ours, theirs]);
  const commit = (tree: string, ...parents: string[]): string =>
    lent.add("commit", encodeCommit(ownCommit(tree, parents, "", "2000-01-01T00:00:00Z")));
  const commits = [commit(ours, commit(base)), commit(theirs, commit(base))];
  writeLooseObjects(objects, lent);
  makeDirectory(join(objects, "info"));
  writeFileSync(join(objects, "info/alternates"), `${repo.objectDirectory}\n`);

  const changed = await mapInChunks([ours, theirs], (side) => diffTrees(batch, base, side));
  makeDirectory(workTree);
  for (const { path, oid } of await ruleFilesAbove(
    batch,
    ours,
    ATTRIBUTES_FILE,
    changed.flat().map(({ path }) => path),
  )) {
    makeDirectory(dirname(join(workTree, path)));
    writeFileSync(join(workTree, path), await batch.read(oid, "blob"));
  }
  const location = {
    GIT_OBJECT_DIRECTORY: objects,
    GIT_WORK_TREE: workTree,
    GIT_INDEX_FILE: join(scratch, "index"),
  };
  // To renormalize, Git would read the attributes of the merged result, which the other side can write.
  const config = ["core.bare=false", "core.fsync=none", "merge.renormalize=false"];
  return { git: repo.git.at(workTree, location, config), commits };
}

function parseRawDiff(output: Buffer): FileEdit[] {
  const fields = splitNul(output);
  const edits: FileEdit[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [, mode, , oid] = fields[at]!.split(" ");
    edits.push({
      path: fields[at + 1]!,
      after: Number(mode) === 0 ? null : { mode: mode as FileMode, oid: oid! },
    });
  }
  return edits;
}

const countMarkers = (content: Buffer): number =>
  content.toString("latin1").match(/^(<{7,}|>{7,})(?: |\r?$)/gm)?.length ?? 0;

async function readMerged(git: Git, path: string, oid: string): Promise<Buffer> {
  if (Number(await git.text(["cat-file", "-s", oid])) > LIMITS.recordBytes)
    throw limitError(
      `The size in bytes of the merged ${printable(path)}`,
      LIMITS.recordBytes,
      "Merge that file by hand.",
    );
  return (await git.run(["cat-file", "blob", oid])).stdout;
}
