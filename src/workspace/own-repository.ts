// The workspace's own small Git repository. It is written as plain files: we never run Git in it.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { nameOf, parentOf, VIEW_MANIFEST } from "../base/paths.js";
import { decodeText } from "../base/text.js";
import type { WorkspaceRecord } from "../format/types.js";
import { encodeCommit, ownCommit } from "../git/commit.js";
import { configFile } from "../git/config.js";
import { ATTRIBUTES_FILE } from "../git/convert.js";
import type { ObjectBatch } from "../git/objects.js";
import { writeLooseObjects } from "../git/loose.js";
import type { Repository } from "../git/repository.js";
import { GITLINK } from "../git/tree.js";
import { escapePattern, rebasePattern, ruleLines } from "../scope/patterns.js";
import { listDirectory, lstat, makeDirectory, move } from "../system/files.js";
import { OUTER_ATTRIBUTES } from "./manifest.js";
import { IGNORE_FILE, type Projection } from "./projection.js";
import { userRules } from "./user-rules.js";

const BRANCH = "refs/heads/view";
const INHERITED_SETTINGS =
  /^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)|filter\.lfs\..*)$/;

export interface OwnRepository {
  projection: Projection;
  /** Holds the projection's new trees. */
  batch: ObjectBatch;
  baseCommit: string;
  time: string;
  record: Pick<WorkspaceRecord, "git" | "uncollected">;
  /** Objects that a standalone repository has already. */
  present?: ReadonlySet<string> | undefined;
}

export const addViewCommit = (
  batch: ObjectBatch,
  tree: string,
  parents: string[],
  baseCommit: string,
  time: string,
): string => batch.add("commit", encodeCommit(ownCommit(tree, parents, `View of ${baseCommit}\n`, time)));

/** Writes everything but the index into the new directory `gitDir`. */
export async function writeOwnRepository(
  repo: Repository,
  gitDir: string,
  { projection, batch, baseCommit, time, record, present }: OwnRepository,
): Promise<void> {
  const objects = join(gitDir, "objects");
  const commit = addViewCommit(batch, projection.tree, [], baseCommit, time);
  const ignored = userRules(repo, "ignore");
  const attributes = userRules(repo, "attributes");
  const ownFiles = [VIEW_MANIFEST, ...record.uncollected].map((path) => `/${escapePattern(path)}`);
  const files = {
    HEAD: `ref: ${BRANCH}`,
    [BRANCH]: commit,
    config: configFile(settingsFor(repo)),
    "info/exclude": [
      ignored.user,
      ignored.clone,
      ...(await outerRules(repo, projection, IGNORE_FILE)),
      ...ownFiles,
    ].join("\n"),
    "info/attributes": attributes.clone,
    [OUTER_ATTRIBUTES]: [attributes.user, ...(await outerRules(repo, projection, ATTRIBUTES_FILE))].join(
      "\n",
    ),
    ...(record.git === "shared" && { "objects/info/alternates": join(repo.commonDir, "objects") }),
  };
  for (const [name, content] of Object.entries(files)) {
    makeDirectory(dirname(join(gitDir, name)));
    writeFileSync(join(gitDir, name), `${content}\n`);
  }
  writeLooseObjects(objects, batch);
  if (record.git === "standalone") await copyObjects(repo, objects, projection, present);
}

function settingsFor(repo: Repository): [string, string][] {
  const { format } = repo.objects;
  return [
    ["core.repositoryformatversion", format === "sha1" ? "0" : "1"],
    ...(format === "sha1" ? [] : [["extensions.objectformat", format] satisfies [string, string]]),
    ["core.bare", "false"],
    ["core.logallrefupdates", "true"],
    ["core.attributesfile", `.git/${OUTER_ATTRIBUTES}`],
    ["user.name", repo.user.name],
    ["user.email", repo.user.email],
    ...repo.config.matching(INHERITED_SETTINGS),
  ];
}

/** The rules of the files called `name` above the view, rewritten to work from the top. */
async function outerRules(repo: Repository, projection: Projection, name: string): Promise<string[]> {
  const files = projection.outerRules.filter(({ path }) => path.endsWith(name));
  const rules = files.map(async ({ path, oid }) => {
    const lines = ruleLines(decodeText(await repo.objects.read(oid, "blob")));
    if (name === IGNORE_FILE) return lines.map((line) => rebasePattern(parentOf(path), line));
    // In an attributes file a space ends the pattern.
    return lines.map((line) =>
      line
        .trimStart()
        .replace(/^\S+/, (pattern) => rebasePattern(parentOf(path), pattern).replaceAll("\\ ", "?")),
    );
  });
  return (await Promise.all(rules)).flat();
}

async function copyObjects(
  repo: Repository,
  objects: string,
  { files, sharedTrees }: Projection,
  present: Iterable<string> = [],
): Promise<void> {
  const oids = new Set([
    ...sharedTrees,
    ...files.filter(({ mode }) => mode !== GITLINK).map(({ oid }) => oid),
  ]);
  for (const oid of present) oids.delete(oid);
  await packObjects(repo, objects, [...oids]);
}

/** Copies objects of the database into the object directory `objects`. */
export async function packObjects(
  repo: Repository,
  objects: string,
  oids: readonly string[],
  flags: readonly string[] = [],
): Promise<void> {
  if (oids.length === 0) return;
  await repo.withScratch(async (scratch) => {
    // Git renames the pack from the database's own directory, which may be on another file system.
    makeDirectory(scratch);
    const input = `${oids.join("\n")}\n`;
    await repo.git.run(
      ["pack-objects", "--quiet", "--window=0", "--delta-base-offset", ...flags, join(scratch, "pack")],
      { input, config: ["core.fsync=none"] },
    );
    makeDirectory(objects);
    move(scratch, join(objects, "pack"));
  });
}

/** Whether the agent has made commits, branches, tags or stashes there, or put something else in its place. */
export function holdsOwnWork(gitDir: string): boolean {
  const holdsOnly = (directory: string, ...known: string[]): boolean =>
    (lstat(join(gitDir, directory))?.isDirectory() ?? true) &&
    listDirectory(join(gitDir, directory)).every((name) => known.includes(name));
  // Git logs every move of a branch there, so any commit leaves a "logs" directory.
  return !(
    holdsOnly(".", "HEAD", "config", "index", "info", "objects", "refs", "lfs", "hooks") &&
    holdsOnly("refs", "heads") &&
    holdsOnly("refs/heads", nameOf(BRANCH))
  );
}
