import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { formatDuration } from "../../base/duration.js";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { count, firstLine } from "../../base/text.js";
import type { ChangesetInspectResult, ReviewComment } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { scopeViolation } from "../../rules/contract.js";
import { command } from "../command.js";
import { age, changeLines, didOrWould, id, reasonLines } from "../render.js";
import type { Terminal } from "../terminal.js";
import { bold, cyan, dim, fields, green, hint, red, table, yellow, type Lines, type Text } from "../text.js";

const STATUS = { valid: green("valid"), invalid: red("invalid"), review: yellow("review") };

const LANDING = {
  ready: green("ready"),
  conflict: red("conflict"),
  superseded: yellow("superseded"),
  blocked: red("blocked"),
};

const indented = (text: string, indent: string): string[] =>
  text.split("\n").map((words) => indent + words.replaceAll("\t", "    "));

/** Why proposing this changeset is a failure. It is saved all the same. */
function refusalOf({
  status,
  violations,
  landing,
}: Pick<ChangesetInspectResult, "status" | "violations" | "landing">): AwbsError | false {
  const { code, reason, hint: next } = landing ?? {};
  if (code === "E_VIEW_REVOKED" || code === "E_VIEW_EXPIRED")
    return new AwbsError(code, `${reason} The work is saved, but it cannot land.`, next!);
  return status === "invalid" && scopeViolation(violations);
}

const commentLines = ({ author, path, line, text }: ReviewComment): Lines => [
  ["  ", bold(author), path === undefined ? "" : dim(` on ${path}${line ? `:${line}` : ""}`)],
  ...indented(text, "    "),
];

function changesetLines({
  changesetId,
  viewId,
  baseCommit,
  commit,
  state,
  status,
  changes,
  violations,
  skipped,
  message,
  metadata,
  run,
  comments = [],
  landing,
  rejection,
  pruned,
}: ChangesetInspectResult): Lines {
  return [
    [
      bold("Changeset "),
      id(changesetId),
      " (",
      state === "pending" ? STATUS[status] : state,
      `, ${pruned ? "its content has been pruned" : count(changes.length, "change")})`,
    ],
    ...fields({
      view: viewId && id(viewId),
      base: id(baseCommit),
      commit: commit && id(commit),
      message: message && firstLine(message),
      metadata: Object.entries(metadata)
        .map((pair) => pair.join("="))
        .join(", "),
      run: run && `exit status ${run.exitStatus} after ${formatDuration(run.durationMs)}`,
      landing:
        state === "pending" && landing
          ? [LANDING[landing.state], landing.reason ? `: ${landing.reason}` : ""]
          : undefined,
    }),
    ...(rejection ? ["Reason:", ...indented(rejection, "  ")] : []),
    changes.length > 0 && "Changes:",
    ...changeLines(changes),
    ...reasonLines(status === "valid" ? yellow("Dropped:") : red("Violations:"), violations),
    ...reasonLines("Skipped:", skipped),
    comments.length > 0 && "Comments:",
    ...comments.flatMap(commentLines),
    state === "pending" && landing && changes.length > 0 && hint(landing.hint),
  ];
}

/** How a changeset that was just collected or imported is shown. A refusal brings its own hint. */
const proposal = {
  render: (result: ChangesetInspectResult) =>
    changesetLines(refusalOf(result) ? { ...result, landing: null } : result),
  failure: refusalOf,
};

const collect = command({
  name: "changeset collect",
  method: "collect",
  details: "It needs no key and lands nothing. Collecting the same edits again gives the same changeset.",
  examples: [['changeset collect --workspace ../ws -m "Fix the parser"', "Propose what is in ../ws"]],
  ...proposal,
});

const list = command({
  name: "changeset list",
  method: "listChangesets",
  examples: [["changeset list --all", "Include those that were applied or rejected"]],
  render: ({ changesets, damaged }) => [
    changesets.length === 0 && "No changesets.",
    ...table([
      changesets.length > 0 && ["CHANGESET", "STATUS", "VIEW", "AGE", "FILES", "LABEL", "MESSAGE"].map(dim),
      ...changesets.map(
        ({
          changesetId,
          state,
          status,
          viewId,
          viewState,
          time,
          files,
          pruned,
          label,
          message,
          run,
          landing,
        }) => [
          id(changesetId),
          [
            state !== "pending"
              ? state
              : status === "valid" && landing && landing.state !== "ready"
                ? LANDING[landing.state]
                : STATUS[status],
            run?.exitStatus ? red(" (command failed)") : "",
          ],
          [
            viewId ? shortId(viewId) : "-",
            state === "pending" && viewState !== "open" ? dim(` (${viewState ?? "unknown"})`) : "",
          ],
          age(time),
          pruned ? "pruned" : String(files),
          label ?? "-",
          firstLine(message ?? "-"),
        ],
      ),
    ]),
    changesets.some(({ state, landing }) => state === "pending" && landing?.state !== "ready") &&
      hint(hints.inspectUnlandable()),
    ...damaged.map(({ message }) => red(message)),
  ],
});

const inspect = command({
  name: "changeset inspect",
  method: "inspectChangeset",
  positionals: { changesetId: "CHANGESET" },
  examples: [["changeset inspect 9c1e", "Show the changeset whose id starts with 9c1e"]],
  render: changesetLines,
});

function patchLine(line: string): Text {
  const style = /^(diff |index |--- |\+\+\+ )/.test(line)
    ? bold
    : { "+": green, "-": red, "@": cyan }[line[0] ?? ""];
  const text = line.replaceAll("\t", "    ");
  return style ? style(text) : text;
}

/** A terminal gets colour and no control characters; anything else gets the exact bytes. */
async function showPatch(terminal: Terminal, patch: AsyncIterable<Uint8Array>): Promise<void> {
  if (process.stdout.isTTY) {
    for await (const line of createInterface({ input: Readable.from(patch), crlfDelay: Infinity }))
      terminal.print([patchLine(line)]);
  } else {
    for await (const bytes of patch) if (!(await terminal.write(bytes))) return;
  }
}

const diff = command({
  name: "changeset diff",
  method: "diffChangeset",
  positionals: { changesetId: "CHANGESET", other: "OTHER" },
  examples: [
    ["changeset diff 9c1e 4b7d", "Compare two attempts at one task"],
    ["changeset diff 9c1e --landing", "See exactly what would land now"],
    ["changeset diff 9c1e | git apply --check", "See whether the patch fits your work tree"],
  ],
  async run({ open, json, terminal }, options) {
    const db = await open();
    if (json) return db.diffChangeset(options);
    await showPatch(terminal, (await db.streamChangesetDiff(options)).patch);
    return null;
  },
  render: () => [],
});

const comment = command({
  name: "changeset comment",
  method: "commentOnChangeset",
  details: "A run that is resumed, or started with --from, finds it in the file that $AWBS_FEEDBACK names.",
  positionals: { changesetId: "CHANGESET" },
  examples: [
    ['changeset comment 9c1e --path src/lex.ts --line 40 -m "Handle an empty file"', "Comment on one line"],
  ],
  render: ({ changesetId }) => [[green("Commented"), " on changeset ", id(changesetId)]],
});

const reject = command({
  name: "changeset reject",
  method: "rejectChangeset",
  details: "The view of each stays open, so its agent can propose another.",
  positionals: { changesetId: "CHANGESET", changesetIds: "MORE" },
  examples: [['changeset reject 9c1e --reason "breaks the build"', "Reject a changeset and record why"]],
  render: (result) =>
    result.changesetIds.map((one) => [didOrWould(result, "reject", "rejected"), " changeset ", id(one)]),
});

const exportFile = command({
  name: "changeset export",
  method: "exportChangeset",
  positionals: { changesetId: "CHANGESET" },
  examples: [["changeset export 9c1e --out ../fix.awbs", "Make a file for another clone of the database"]],
  render: ({ changesetId, file }) => [[green("Exported"), " changeset ", id(changesetId), ` to ${file}`]],
});

const importFile = command({
  name: "changeset import",
  method: "importChangeset",
  details:
    "The file is not trusted: the changeset is built again from its content, and judged by its view's contract. Nothing lands.",
  positionals: { file: "FILE" },
  examples: [["changeset import ../fix.awbs", "Take in a changeset from another clone"]],
  ...proposal,
});

export const commands = [collect, list, inspect, diff, comment, reject, exportFile, importFile];
