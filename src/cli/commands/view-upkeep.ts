import { shortId } from "../../base/ids.js";
import { count } from "../../base/text.js";
import type { RefreshReport, ViewPruneResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { formatBytes } from "../bytes.js";
import { command } from "../command.js";
import { changeLines, didOrWould, id, pathLines, reasonLines } from "../render.js";
import { hint, red, yellow, type Lines } from "../text.js";

type Removal = Omit<ViewPruneResult["removed"][number], "viewId">;

function removalLines({ workspace, leftovers, trash }: Removal, dryRun: boolean, discard = false): Lines {
  const fate = discard
    ? dryRun
      ? "it would be deleted"
      : "deleted"
    : trash
      ? `kept for seven days in ${trash}`
      : "it would go to the trash";
  return [
    workspace !== null && [didOrWould({ dryRun, replayed: false }, "remove", "removed"), ` ${workspace}`],
    leftovers.length > 0 && `What did not land (${fate}):`,
    ...pathLines(leftovers),
  ];
}

export const refreshLines = (
  { viewId, predecessor, baseCommit, changes, merged, conflicts, setup }: RefreshReport,
  dryRun: boolean,
  replayed = false,
): Lines => [
  predecessor === null
    ? ["View ", id(viewId), " is up to date."]
    : [
        didOrWould({ dryRun, replayed }, "refresh", "refreshed"),
        " the workspace to commit ",
        id(baseCommit),
        dryRun ? "" : [", as view ", id(viewId)],
      ],
  ...changeLines(changes),
  merged.length > 0 && "Merged:",
  ...pathLines(merged),
  ...reasonLines(red("Conflicts:"), conflicts),
  !!setup && "The setup key has changed, so the workspace has the files of a new setup.",
  !!setup?.trash && `The old ones went to ${setup.trash}`,
];

const refresh = command({
  name: "view refresh",
  method: "refreshView",
  details:
    "The view, open or applied, is replaced by one with the same terms in the same directory. Where both sides changed a file, nothing happens without --merge.",
  positionals: { viewId: "VIEW" },
  examples: [
    ["view refresh 3f2a", "Take in what has landed since"],
    ["view refresh --workspace ../ws --merge", "Merge with it, after an apply met a conflict"],
  ],
  render: (result) => refreshLines(result, result.dryRun, result.replayed),
});

const remove = command({
  name: "view remove",
  method: "removeView",
  details:
    "It refuses while there is uncollected work. What else did not land, such as ignored files and the agent's branches, goes to a trash for seven days. The view is revoked, unless a changeset of it is pending.",
  positionals: { viewId: "VIEW" },
  examples: [
    ["view remove 3f2a", "Remove a view that is done with"],
    ["view remove --workspace ../ws --force", "Save its work as a changeset, then remove it"],
  ],
  render: (result, { discard }) => [
    result.changesetId && [
      didOrWould(result, "save", "saved"),
      " the work as changeset ",
      id(result.changesetId),
    ],
    ...removalLines(result, result.dryRun, discard),
    result.revoked && [didOrWould(result, "revoke", "revoked"), " view ", id(result.viewId)],
    result.workspace === null && !result.revoked && ["View ", id(result.viewId), " has no workspace here."],
    result.pending.length > 0 && hint(hints.staysOpenFor(result.pending)),
  ],
});

const prune = command({
  name: "view prune",
  method: "pruneViews",
  details: "A workspace with uncollected work stays. What else did not land goes to a trash for seven days.",
  examples: [
    ["view prune --dry-run", "Show what would go"],
    ["view prune --caches", "Also free the disk space of the caches"],
  ],
  render: ({ removed, kept, changesets, branches = [], trash, cacheBytes, dryRun }, { discard }) => [
    removed.length + changesets.length + branches.length === 0 && !cacheBytes && "Nothing to prune.",
    !!cacheBytes && [
      didOrWould({ dryRun, replayed: false }, "drop", "dropped"),
      ` ${formatBytes(cacheBytes)} of caches`,
    ],
    ...removed.flatMap((removal) => removalLines(removal, dryRun, discard)),
    changesets.length > 0 && [
      didOrWould({ dryRun, replayed: false }, "prune", "pruned"),
      ` ${count(changesets.length, "changeset")} that had landed or no longer could`,
      trash ? ` (kept for seven days in ${trash})` : "",
    ],
    ...branches.map(({ branch, commit, upstreamCommit, deleted }) => [
      deleted ? `Deleted branch ${branch} (it was at ${shortId(commit)})` : `Branch ${branch} can go`,
      [": upstream has merged it as ", id(upstreamCommit)],
    ]),
    branches.some(({ deleted }) => !deleted) && hint(hints.pruneBranches()),
    ...reasonLines(
      yellow("Kept:"),
      kept.map(({ workspace, reason }) => ({ path: workspace, reason })),
    ),
    kept.length > 0 && hint(hints.forceRemoval()),
  ],
});

export const commands = [refresh, remove, prune];
