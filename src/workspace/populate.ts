import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { allFinished } from "../base/collections.js";
import { parentOf } from "../base/paths.js";
import type { ViewManifest, WorkspaceRecord } from "../format/types.js";
import { encodeIndex } from "../git/index-file.js";
import type { Repository } from "../git/repository.js";
import { Scope } from "../scope/scope.js";
import { makeDirectory } from "../system/files.js";
import { withLease } from "./cache-lease.js";
import { CopiedView } from "./copied-view.js";
import { writeGiven } from "./given.js";
import { treesOf } from "./layer-plan.js";
import { writeManifest } from "./manifest.js";
import { writeOwnRepository } from "./own-repository.js";
import type { Registry } from "./registry.js";
import { withEntries, type ViewContent } from "./view-objects.js";

/** Fills a claimed, empty directory with the view that `manifest` describes. Returns the number of files. */
export async function populate(
  repo: Repository,
  registry: Registry,
  record: WorkspaceRecord,
  manifest: ViewManifest,
  time: string,
): Promise<number> {
  const { baseCommit } = manifest;
  const scope = new Scope(manifest.scope);
  const gitDir = join(record.path, ".git");
  const [entries, content] = await withLease(repo, async (lease) => {
    const copy = await CopiedView.open(repo, lease, scope, await repo.objects.treeOf(baseCommit));
    const written = copy.write(record.path);
    const writeRepository = async (): Promise<ViewContent | undefined> => {
      const terms = { batch: treesOf(repo, copy.view), projection: copy.view, baseCommit, scope, record };
      const checkedOut = (): Promise<string> => written.then(() => record.path);
      const content = await writeGiven(repo, record.path, terms, { checkedOut });
      if (content) await writeOwnRepository(repo, gitDir, { ...terms, content, time });
      return content;
    };
    return allFinished([written, writeRepository()]);
  });
  // A write path may be a file or a directory, but what lies above it is known.
  for (const path of scope.writePaths) makeDirectory(join(record.path, parentOf(path)));
  const index = encodeIndex(repo.objects.format, entries);
  if (content) {
    const { unfiltered } = content;
    const own = unfiltered.length > 0 && encodeIndex(repo.objects.format, withEntries(entries, unfiltered));
    writeFileSync(join(gitDir, "index"), own || index);
  }
  registry.saveBaseline(record.viewId, index, entries);
  writeManifest(record.path, manifest);
  return entries.length;
}
