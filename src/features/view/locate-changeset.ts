import { AwbsError } from "../../base/errors.js";
import { locateChangeset, type Located } from "../../changeset/locate.js";
import { resolveChangesetId } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { diffTrees } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { isolatedTrees } from "./disclosure.js";
import { notOfThisView, ownView } from "./own-view.js";

export type Range = NonNullable<Located["range"]>;

/** The changeset whose id starts with `prefix`. Its `range` is two trees, which for a workspace hold only files of its view. */
export async function locate(context: Context, prefix: string): Promise<Located> {
  const { repo, ledger } = context;
  const [snapshot, own] = await Promise.all([ledger.read(), ownView(context)]);
  const located = await locateChangeset(
    repo,
    snapshot,
    await resolveChangesetId(repo, snapshot.state, prefix),
  );
  const { report } = located;
  const range =
    located.range &&
    ((await Promise.all(located.range.map((commit) => repo.objects.treeOf(commit)))) as Range);
  if (!own) return { report, range };
  if (!own.includes(report.viewId)) throw notOfThisView("changeset");
  const shown = range && (await diffTrees(repo.objects, ...range)).filter(({ path }) => own.shows(path));
  return { report: own.disclose(report), range: shown && (await isolatedTrees(repo, shown)) };
}

/** A changeset whose content is still there. */
export async function locateContent(context: Context, prefix: string) {
  const { report, range } = await locate(context, prefix);
  if (range) return { report, range };
  throw new AwbsError(
    "E_NOT_FOUND",
    "The content of that rejected changeset has been pruned.",
    hints.seeWhyRejected(),
  );
}
