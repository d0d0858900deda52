// The submodules of a view. Each is checked out at its recorded commit from the user's own clone of it, with a small
// repository as the workspace has. Nothing in one can land.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { hashJson } from "../base/hash.js";
import { childOf } from "../base/paths.js";
import { printable, shellWord } from "../base/text.js";
import type { ErrorReport } from "../format/types.js";
import { checkoutFiles } from "../git/convert.js";
import { encodeIndex } from "../git/index-file.js";
import { Repository } from "../git/repository.js";
import { GITLINK, isRegular } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import type { Scope } from "../scope/scope.js";
import { lstat } from "../system/files.js";
import { placeCachedPart, type CopyTarget } from "./cached-part.js";
import { writeGivenFile } from "./given-objects.js";
import { writeOwnRepository, type Setting } from "./own-repository.js";
import { project, type Sight } from "./projection.js";
import { withEntries, writeViewObjects } from "./view-objects.js";

export interface Submodule {
  name: string;
  path: string;
  commit: string;
  /** The Git directory of a local clone that has the commit. */
  clone: string | undefined;
}

/** The submodules that `.gitmodules` names in `tree` and the view shows. */
export async function findSubmodules(repo: Repository, tree: string, sight: Sight): Promise<Submodule[]> {
  const list = await entryAt(repo.objects, tree, ".gitmodules");
  if (!isRegular(list)) return [];
  const args = [
    "config",
    "-z",
    "--no-includes",
    `--blob=${list!.oid}`,
    "--get-regexp",
    "^submodule\\..*\\.path$",
  ];
  const settings = await repo.git.text(args, { allow: "any" });
  const found = Array.from(
    settings.matchAll(/submodule\.([^\n\0]*)\.path\n([^\0]*)\0/g),
    async ([, name, path]) => {
      const entry = await entryAt(repo.objects, tree, path!);
      if (entry?.mode !== GITLINK || !sight.shows(path!)) return [];
      const submodule = { name: name!, path: path!, commit: entry.oid };
      return [{ ...submodule, clone: await cloneWith(repo, submodule) }];
    },
  );
  return (await Promise.all(found)).flat();
}

async function cloneWith(
  repo: Repository,
  { name, path, commit }: Omit<Submodule, "clone">,
): Promise<string | undefined> {
  const places = [
    ...(name.split("/").includes("..")
      ? []
      : [repo.commonDir, repo.gitDir].map((top) => join(top, "modules", name))),
    join(repo.workTree ?? repo.top, path, ".git"),
  ];
  for (const GIT_DIR of new Set(places.filter((place) => lstat(place)?.isDirectory()))) {
    const options = { env: { GIT_DIR }, allow: "any" } as const;
    if ((await repo.git.run(["cat-file", "-e", `${commit}^{tree}`], options)).status === 0) return GIT_DIR;
  }
  return undefined;
}

/** Names those of `submodules`, and of the ones nested in them, that no local clone has. */
export async function unavailableSubmodules(
  repo: Repository,
  submodules: readonly Submodule[],
  scope: Scope,
  above = "",
): Promise<ErrorReport[]> {
  const reports: ErrorReport[] = [];
  for (const { path, commit, clone } of submodules) {
    const inView = childOf(above, path);
    const nestedIn = async (sub: Repository): Promise<ErrorReport[]> => {
      const nested = await findSubmodules(sub, await sub.objects.treeOf(commit), sightInside(scope, inView));
      const found = await unavailableSubmodules(sub, nested, scope, inView);
      // Git takes only the paths of the submodules that the repository itself has.
      return found.map((report) => ({ ...report, hint: fetchHint(path) }));
    };
    reports.push(
      ...(clone ? await withClone(repo, clone, nestedIn) : [unavailableSubmodule(inView, commit)]),
    );
  }
  return reports;
}

const unavailableSubmodule = (path: string, commit: string): ErrorReport =>
  new AwbsError(
    "E_NOT_FOUND",
    `The submodule ${printable(path)} is empty in the view, because this clone lacks its commit ${commit.slice(0, 12)}.`,
    fetchHint(path),
  ).toJSON();

const fetchHint = (path: string): string =>
  `Run \`git submodule update --init --recursive -- ${printable(shellWord(path))}\` at the top of your work tree, then make the view again.`;

/** Lends `work` the clone of a submodule. Its scratch space and caches are the database's. */
export async function withClone<T>(
  repo: Repository,
  clone: string,
  work: (sub: Repository) => Promise<T>,
): Promise<T> {
  const { env, onProgress, localDirectory } = repo;
  const sub = await Repository.open(clone, { env, onProgress, localDirectory, location: { GIT_DIR: clone } });
  try {
    return await work(sub);
  } finally {
    await sub.close();
  }
}

/** Of a submodule, a view shows all that it does not hide. */
export const sightInside = (scope: Scope, submodule: string): Sight => ({
  shows: (path) => !scope.hides(childOf(submodule, path)),
  reaches: (directory) => !scope.hides(childOf(submodule, directory), true),
});

/**
 * Writes the available ones under `destination`, and returns the settings that make `git submodule update` leave them
 * as they are. `above` is the path of `repo` in the view, if that is a submodule itself.
 */
export async function writeSubmodules(
  repo: Repository,
  submodules: readonly Submodule[],
  scope: Scope,
  { directory, link }: CopyTarget,
  above = "",
): Promise<Setting[]> {
  const settings: Setting[] = [];
  for (const { name, path, commit, clone } of submodules) {
    if (!clone) continue;
    const inView = childOf(above, path);
    // The clone's settings name its filters, and it gains modules as nested submodules are fetched.
    const changed = ["config", "modules"].map((file) => lstat(join(clone, file))?.mtimeMs ?? 0);
    const key = hashJson([
      commit,
      inView,
      changed,
      scope.rules.hide,
      scope.rules.policyHidden ?? [],
      repo.user,
    ]);
    await placeCachedPart(repo, key, { directory: join(directory, path), link }, async (draft) => {
      await withClone(repo, clone, (sub) => checkOut(sub, commit, scope, inView, draft));
      return [];
    });
    for (const [setting, value] of Object.entries({ active: "true", update: "none", ignore: "all" }))
      settings.push([`submodule.${name}.${setting}`, value]);
  }
  return settings;
}

async function checkOut(
  sub: Repository,
  commit: string,
  scope: Scope,
  inView: string,
  root: string,
): Promise<void> {
  const [batch, sight, gitDir] = [sub.objects.batch(), sightInside(scope, inView), join(root, ".git")];
  const tree = await batch.treeOf(commit);
  const projection = await project(batch, tree, sight);
  await checkoutFiles(sub, root, projection.files, projection.attributes);
  const objects = await writeViewObjects(sub, join(gitDir, "objects"), batch, projection, {
    checkedOut: async () => root,
  });
  const nested = await findSubmodules(sub, tree, sight);
  const settings = await writeSubmodules(sub, nested, scope, { directory: root }, inView);
  await writeOwnRepository(sub, gitDir, {
    projection,
    content: { ...objects, settings },
    baseCommit: commit,
    time: new Date(0).toISOString(),
    // Where files are hidden, the recorded commit would name them.
    record: { uncollected: [], history: projection.tree === tree },
  });
  writeGivenFile(join(gitDir, "shallow"), `${commit}\n`);
  writeFileSync(
    join(gitDir, "index"),
    encodeIndex(sub.objects.format, withEntries(projection.files, objects.unfiltered)),
  );
}
