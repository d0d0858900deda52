import { AwbsError, NothingLanded } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { firstLine, listSome } from "../base/text.js";
import { nameIn } from "../git/commit.js";
import { sameEntry } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import { noteField } from "../ledger/note.js";
import type { LedgerState } from "../ledger/state.js";

const COMMITS_SEARCHED = 1000;
const PATHS_EXPLAINED = 20;

interface Conflict {
  path: string;
  /** The data commit that last changed it, and where that came from. */
  commit?: string;
  author?: string;
  subject?: string;
  changesetId?: string | undefined;
  viewId?: string | undefined;
  label?: string | undefined;
}

async function findCulprits(
  state: LedgerState,
  base: string,
  trusted: string,
  conflicts: readonly Conflict[],
): Promise<void> {
  const { objects } = state;
  const open = new Set(conflicts.slice(0, PATHS_EXPLAINED));
  for (let oid = trusted, left = COMMITS_SEARCHED; oid !== base && open.size > 0 && left > 0; left--) {
    const [commit, note] = await Promise.all([objects.commit(oid), state.note(oid)]);
    if (note === undefined) return;
    const parentTree = await objects.treeOf(commit.parents[0]!);
    for (const conflict of open) {
      if (
        sameEntry(
          await entryAt(objects, commit.tree, conflict.path),
          await entryAt(objects, parentTree, conflict.path),
        )
      )
        continue;
      open.delete(conflict);
      Object.assign(conflict, {
        commit: oid,
        author: nameIn(commit.author),
        subject: firstLine(commit.message),
        changesetId: noteField(note, "Changeset"),
        viewId: noteField(note, "View"),
        label: noteField(note, "Label"),
      });
    }
    oid = commit.parents[0]!;
  }
}

function describe({ path, commit, author, viewId, label }: Conflict): string {
  const view = viewId ? `view ${label ?? shortId(viewId)}, ` : "";
  return commit ? `${path} (by ${view}${author}, commit ${shortId(commit)})` : path;
}

export async function conflictError(
  state: LedgerState,
  base: string,
  trusted: string,
  paths: readonly string[],
  hint: string,
): Promise<AwbsError> {
  const conflicts: Conflict[] = paths.map((path) => ({ path }));
  await findCulprits(state, base, trusted, conflicts);
  return new NothingLanded(
    "E_CONFLICT",
    `Changed since the base, or in the way: ${listSome(conflicts.map(describe))}.`,
    hint,
    { conflicts },
  );
}
