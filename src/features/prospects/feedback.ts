// What an agent is told about its earlier rounds, as Markdown. It names nothing that the agent's view does not show.
import { mapInChunks } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable, printableLines } from "../../base/text.js";
import { commentsOn } from "../../changeset/comments.js";
import { readKept } from "../../changeset/pending.js";
import { type Changeset } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import type { Contract, PathReason, ReviewComment, WorkspaceRecord } from "../../format/types.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { lineageOf, unlandedIn } from "../../ledger/views.js";
import { Scope } from "../../scope/scope.js";
import { conflictViolation, unresolved } from "../../workspace/conflicts.js";
import { disclosedFindings } from "../view/disclosure.js";
import { ViewFiles } from "../view/view-files.js";
import { checkFeedback } from "./check-failure.js";
import { rehearse } from "./prospects.js";

const MOST_PATHS = 200;

/** A new run has these before its view is signed. */
type Terms = Pick<Contract, "viewId" | "scope">;

/** Undefined when there is nothing to tell. */
export async function feedbackFor(
  context: Context,
  record: WorkspaceRecord,
  contract: Terms,
): Promise<string | undefined> {
  const snapshot = await context.ledger.read();
  const files = new ViewFiles(record, new Scope(contract.scope, await snapshot.state.file("policy")));
  const rounds = await unlandedRounds(context, snapshot, record);
  const [newest] = rounds;
  const sections = [
    section(
      "Conflicts to resolve",
      pathList(unresolved(record.path, record.conflicts).map(conflictViolation)),
    ),
    ...(newest ? await obstacles(context, snapshot, newest, { record, contract, files }) : []),
    ...(await mapInChunks(rounds, (round) =>
      review(context, snapshot, round, files.scope, round === newest),
    )),
  ].filter(Boolean);
  return sections.length > 0 ? `${["# Feedback", ...sections].join("\n\n")}\n` : undefined;
}

/** The changesets whose work is in the workspace and has not landed, newest first. */
async function unlandedRounds(
  { repo }: Context,
  snapshot: Snapshot,
  { viewId, from }: WorkspaceRecord,
): Promise<Changeset[]> {
  const rounds = (await readKept(repo, (round) => [round])).sort((left, right) =>
    right.manifest.collectedAt.localeCompare(left.manifest.collectedAt),
  );
  const lineage = await lineageOf(snapshot.state, viewId);
  const viewIds = unlandedIn(lineage);
  const hasLanded = viewIds.length < lineage.length;
  const start = hasLanded ? undefined : rounds.find(({ manifest }) => manifest.changesetId === from);
  const inherited = start ? unlandedIn(await lineageOf(snapshot.state, start.manifest.viewId)) : [];
  const ledToStart = ({ manifest }: Changeset): boolean =>
    inherited.includes(manifest.viewId) && manifest.collectedAt <= start!.manifest.collectedAt;
  return rounds.filter(
    (round) => round === start || ledToStart(round) || viewIds.includes(round.manifest.viewId),
  );
}

/** What keeps the newest round from landing. */
async function obstacles(
  context: Context,
  snapshot: Snapshot,
  { manifest, commit }: Changeset,
  { record, contract, files }: { record: WorkspaceRecord; contract: Terms; files: ViewFiles },
): Promise<string[]> {
  const { changesetId, viewId } = manifest;
  // A grant may have allowed since what was a violation then.
  const violations = disclosedFindings(files, manifest).violations.filter(
    ({ path }) => viewId === contract.viewId || !files.scope.canWrite(path),
  );
  const rehearsed =
    viewId === contract.viewId && (await rehearse(context, snapshot, { changesetId, commit }));
  const conflicts = ((rehearsed instanceof AwbsError && rehearsed.details?.conflicts) || []) as {
    path: string;
  }[];
  const reason = "other work has changed it since this view was made";
  return [
    section(
      "A required check failed",
      await checkFeedback(context, changesetId, contract, record.uncollected),
    ),
    section("Changes that cannot land", pathList(violations)),
    section(
      "Conflicts with what has landed",
      pathList(conflicts.filter(({ path }) => files.scope.shows(path)).map(({ path }) => ({ path, reason }))),
    ),
  ];
}

async function review(
  { repo }: Context,
  { state }: Snapshot,
  { manifest: { changesetId } }: Changeset,
  scope: Scope,
  isNewest: boolean,
): Promise<string> {
  const settled = await state.get("changesets", changesetId);
  const comments = (await commentsOn(repo, changesetId)).filter(
    ({ path }) => path === undefined || scope.shows(path),
  );
  const rejection =
    settled?.state === "rejected" &&
    (settled.reason ? `It was rejected:\n\n${quoted(settled.reason)}` : "It was rejected.");
  const heading = `Review of changeset ${shortId(changesetId)}${isNewest ? "" : " (an earlier round)"}`;
  return section(heading, [rejection, ...comments.map(commentText)].filter(Boolean).join("\n\n"));
}

const section = (heading: string, body: string | undefined): string =>
  body ? `## ${heading}\n\n${body}` : "";

const quoted = (text: string): string => printableLines(text).replace(/^/gm, "> ");

const code = (path: string): string => `\`${printable(path).replaceAll("`", "\\u0060")}\``;

const commentText = ({ author, path, line, text }: ReviewComment): string =>
  `${printable(author)} wrote${path === undefined ? "" : ` on ${code(path)}`}${line ? `, line ${line}` : ""}:\n\n${quoted(text)}`;

function pathList(items: readonly PathReason[]): string {
  const lines = items.slice(0, MOST_PATHS).map(({ path, reason }) => `- ${code(path)}: ${printable(reason)}`);
  return [...lines, ...(items.length > MOST_PATHS ? [`- and ${items.length - MOST_PATHS} more`] : [])].join(
    "\n",
  );
}
