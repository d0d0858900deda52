import { AwbsError } from "../../base/errors.js";
import { locateChangeset, type Located } from "../../changeset/locate.js";
import { resolveChangesetId } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { diffCommits } from "../../git/tree-walk.js";
import { isolatedTrees } from "../agent-tools/disclosure.js";
import { notOfThisView, ownView } from "../view/own-view.js";

/** The changeset whose id starts with `prefix`. For a workspace, `range` is two trees that hold only files of its view. */
export async function locate(context: Context, prefix: string): Promise<Located> {
  const { repo, ledger } = context;
  const [snapshot, own] = await Promise.all([ledger.read(), ownView(context)]);
  const located = await locateChangeset(
    repo,
    snapshot,
    await resolveChangesetId(repo, snapshot.state, prefix),
  );
  if (!own) return located;
  const { report, range } = located;
  if (!own.includes(report.viewId)) throw notOfThisView("changeset");
  const shown = range && (await diffCommits(repo.objects, ...range)).filter(({ path }) => own.shows(path));
  return { report: own.disclose(report), range: shown && (await isolatedTrees(repo, shown)) };
}

/** A changeset whose content is still there. */
export async function locateContent(context: Context, prefix: string) {
  const { report, range } = await locate(context, prefix);
  if (range) return { report, range };
  throw new AwbsError(
    "E_NOT_FOUND",
    "The content of that rejected changeset has been pruned.",
    "`git awbs log` shows why it was rejected.",
  );
}
