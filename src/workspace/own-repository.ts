// The workspace's own small Git repository. It is written as plain files: we never run Git in it.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ruleText } from "../base/encoding.js";
import { encodePath, nameOf, parentOf, VIEW_MANIFEST } from "../base/paths.js";
import type { WorkspaceRecord } from "../format/types.js";
import { encodeCommit, ownCommit } from "../git/commit.js";
import { configFile } from "../git/config.js";
import { writeLooseObjects } from "../git/loose.js";
import type { Repository } from "../git/repository.js";
import { ATTRIBUTES_FILE } from "../git/tree.js";
import { userRules } from "../git/user-rules.js";
import { escapePattern, rebasePattern, ruleLines } from "../scope/patterns.js";
import { listDirectory, lstat, makeDirectory } from "../system/files.js";
import { holdsOwnObjects, isGiven, markAsGiven } from "./given-objects.js";
import { OUTER_ATTRIBUTES } from "./manifest.js";
import { IGNORE_FILE, type Projection } from "./projection.js";
import type { ViewContent } from "./view-objects.js";

export const BRANCH = "refs/heads/view";
/** Always names the commit that holds the view as it is now, whatever the agent does with its branches. */
export const VIEW_REF = "refs/awbs/view";
const INHERITED_SETTINGS = /^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)$/;

interface OwnRepository {
  projection: Pick<Projection, "outerRules">;
  content: ViewContent & { settings?: Setting[] };
  baseCommit: string;
  time: string;
  record: Pick<WorkspaceRecord, "history" | "uncollected">;
  /** After a refresh, the commits of the workspace's repository that the view succeeds. */
  earlier?: string[];
}

/** Writes the settings, the rules and the view's commit into `gitDir`. The other objects and the index come apart. */
export async function writeOwnRepository(
  repo: Repository,
  gitDir: string,
  { projection, content, baseCommit, time, record, earlier = [] }: OwnRepository,
): Promise<void> {
  const batch = repo.objects.batch();
  const parents = record.history ? [baseCommit, ...earlier] : earlier;
  const message = `View of ${baseCommit}\n`;
  if (record.history) batch.add("commit", await batch.read(baseCommit, "commit"));
  const isBase = record.history && earlier.length === 0 && content.tree === (await batch.treeOf(baseCommit));
  const commit = isBase
    ? baseCommit
    : batch.add("commit", encodeCommit(ownCommit(content.tree, parents, message, time)));
  const ignored = userRules(repo, "ignore");
  const attributes = userRules(repo, "attributes");
  const ownFiles = [VIEW_MANIFEST, ...record.uncollected].map((path) => `/${escapePattern(path)}`);
  const files = {
    HEAD: [`ref: ${BRANCH}`],
    [BRANCH]: [commit],
    [VIEW_REF]: [commit],
    config: [configFile([...settingsFor(repo), ...(content.settings ?? [])])],
    "info/exclude": [
      ignored.user,
      ignored.clone,
      ...(await outerRules(repo, projection, IGNORE_FILE)),
      ...ownFiles,
    ],
    "info/attributes": [attributes.clone, ...content.attributes],
    [OUTER_ATTRIBUTES]: [attributes.user, ...(await outerRules(repo, projection, ATTRIBUTES_FILE))],
  };
  for (const [name, lines] of Object.entries(files)) {
    makeDirectory(dirname(join(gitDir, name)));
    writeFileSync(join(gitDir, name), encodePath(`${lines.join("\n")}\n`));
  }
  writeLooseObjects(join(gitDir, "objects"), batch);
  markAsGiven(join(gitDir, "objects"));
}

export type Setting = [name: string, value: string];

export function formatSettings({ objects: { format } }: Repository): Setting[] {
  const version: Setting = ["core.repositoryformatversion", format === "sha1" ? "0" : "1"];
  return format === "sha1" ? [version] : [version, ["extensions.objectformat", format]];
}

function settingsFor(repo: Repository): Setting[] {
  return [
    ...formatSettings(repo),
    ["core.bare", "false"],
    ["core.logallrefupdates", "true"],
    ["core.attributesfile", `.git/${OUTER_ATTRIBUTES}`],
    // The agent's own settings must not convert line endings where ours did not.
    ["core.autocrlf", "false"],
    ["core.eol", "native"],
    // A large view has many packs, which would start a gc at the agent's first commit.
    ["gc.auto", "0"],
    ["maintenance.auto", "false"],
    ["user.name", repo.user.name],
    ["user.email", repo.user.email],
    ...repo.config.matching(INHERITED_SETTINGS),
  ];
}

/** The rules of the files called `name` above the view, rewritten to work from the top. */
async function outerRules(
  repo: Repository,
  projection: OwnRepository["projection"],
  name: string,
): Promise<string[]> {
  const files = projection.outerRules.filter(({ path }) => path.endsWith(name));
  const rules = files.map(async ({ path, oid }) => {
    const lines = ruleLines(ruleText(await repo.objects.read(oid, "blob")));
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

/** Whether the agent has made commits, branches, tags or stashes there, staged a file, or put something else in its place. */
export function holdsOwnWork(gitDir: string): boolean {
  const holdsOnly = (directory: string, ...known: string[]): boolean =>
    (lstat(join(gitDir, directory))?.isDirectory() ?? true) &&
    listDirectory(join(gitDir, directory)).every(
      (name) => known.includes(name) || isGiven(join(gitDir, directory, name)),
    );
  // Git logs every move of a branch there, so any commit leaves a "logs" directory.
  return (
    !holdsOnly(".", "HEAD", "config", "index", "info", "objects", "refs") ||
    !holdsOnly("refs", "heads", "awbs") ||
    !holdsOnly("refs/heads", nameOf(BRANCH)) ||
    holdsOwnObjects(join(gitDir, "objects"))
  );
}
