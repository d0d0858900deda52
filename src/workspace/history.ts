// `--history`: the commits that lead to a view's base, and the tags on them, for `git log`, `blame` and `describe`.
// What lies behind a recent anchor commit is cached apart, so a new base costs only the commits since then.
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { hashJson } from "../base/hash.js";
import { isReserved, splitNul } from "../base/paths.js";
import { listSome } from "../base/text.js";
import type { Repository } from "../git/repository.js";
import type { Scope } from "../scope/scope.js";
import { readText } from "../system/files.js";
import { placeCachedPart, type CopyTarget } from "./cached-part.js";
import { markAsGiven, packObjects, writeGivenFile } from "./given-objects.js";

/** About one commit in 256 is an anchor, and every later base finds the same one. */
async function anchorOf(repo: Repository, commit: string): Promise<string | undefined> {
  const recent = await repo.git.lines(["rev-list", "--first-parent", "--max-count=2048", commit]);
  return recent.find((oid) => oid.startsWith("00"));
}

const shallowCommits = (repo: Repository): string => readText(join(repo.commonDir, "shallow")) ?? "";

/** The history in two ranges of revisions, of which the first seldom changes. */
async function rangesOf(repo: Repository, commit: string): Promise<string[][]> {
  const anchor = await anchorOf(repo, commit);
  return anchor ? [[anchor], [commit, `^${anchor}`]] : [[commit]];
}

/** The paths in the history of `commit` that the view does not show. */
async function unshownInHistory(repo: Repository, commit: string, scope: Scope): Promise<string[]> {
  const { read, write, hide, policyHidden = [] } = scope.rules;
  if ([...read, ...write].includes(".") && hide.length + policyHidden.length === 0) return [];
  const unshown = new Set<string>();
  for (const range of await rangesOf(repo, commit)) {
    const key = hashJson(["paths", range, shallowCommits(repo)]);
    const paths = await placeCachedPart(repo, key, undefined, async () => {
      const listing = ["--format=", "--name-only", "--no-renames", "--root", "-c", "-z"];
      const { stdout } = await repo.git.run(["log", "--no-show-signature", ...listing, ...range, "--"]);
      return [...new Set(splitNul(stdout))];
    });
    for (const path of paths) if (path && !scope.shows(path) && !isReserved(path)) unshown.add(path);
  }
  return [...unshown];
}

export async function requireWholeHistory(
  repo: Repository,
  commit: string,
  scope: Scope,
  hint: string,
): Promise<void> {
  const unshown = await unshownInHistory(repo, commit, scope);
  if (unshown.length === 0) return;
  throw new AwbsError(
    "E_USAGE",
    `--history would reveal files that the view leaves out or hides, now or in an earlier commit: ${listSome(unshown)}.`,
    hint,
  );
}

/** Writes the history into the Git directory that `destination` names. */
export async function writeHistory(repo: Repository, commit: string, destination: CopyTarget): Promise<void> {
  const shallow = shallowCommits(repo);
  const objects = { ...destination, directory: join(destination.directory, "objects") };
  const format =
    "--format=%(objectname) %(refname) %(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)";
  const allTags = await repo.git.lines(["for-each-ref", format, "refs/tags"]);
  const tags: string[] = [];
  for (const range of await rangesOf(repo, commit)) {
    await placeCachedPart(repo, hashJson(["history", range, shallow]), objects, async (draft) => {
      await packObjects(repo, draft, range, ["--revs"]);
      return [];
    });
    if (allTags.length === 0) continue;
    const found = await placeCachedPart(repo, hashJson([allTags, range, shallow]), objects, async (draft) => {
      const commits = new Set(await repo.git.lines(["rev-list", ...range, "--"]));
      const within = allTags.map((line) => line.split(" ")).filter(([, , target]) => commits.has(target!));
      const annotated = within.flatMap(([oid, , target]) => (oid === target ? [] : oid!));
      await packObjects(repo, draft, annotated);
      return within.map(([oid, ref]) => `${oid} ${ref}\n`);
    });
    tags.push(...found);
  }
  markAsGiven(objects.directory);
  if (tags.length > 0) writeGivenFile(join(destination.directory, "packed-refs"), tags.join(""));
  if (shallow) writeGivenFile(join(destination.directory, "shallow"), shallow);
}

/** For a repository that has the history up to `earlier`. */
export const extendHistory = (
  repo: Repository,
  objects: string,
  earlier: string,
  commit: string,
): Promise<void> => packObjects(repo, objects, [commit, `^${earlier}`], ["--revs"]);
