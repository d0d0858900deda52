import { shortId } from "../../base/ids.js";
import { count } from "../../base/text.js";
import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { id } from "../render.js";
import { bold, dim, table, yellow } from "../text.js";

const log = command({
  name: "log",
  method: "log",
  positionals: { path: "PATH" },
  letters: { limit: "n" },
  examples: [
    ["log src/parser.ts", "Show what landed on one file"],
    ["log --follow src/parser.ts", "Also under its earlier names"],
    ["log --type reject --text timeout", "Find the rejections that speak of a timeout"],
  ],
  render: ({ entries, nextBefore, earlierChain }) => [
    entries.length === 0 && "No entry matches.",
    ...table(
      entries.map(
        ({
          sequence,
          time,
          type,
          commit,
          summary,
          author,
          changes,
          taskId,
          skippedChecks,
          branch,
          upstreamCommit,
          merged = [],
        }) => [
          bold(String(sequence)),
          dim(`${time.slice(0, 10)} ${time.slice(11, 16)}Z`),
          type,
          [
            commit ? [id(commit), " "] : "",
            summary,
            commit ? dim(` (${author ? `${author}, ` : ""}${count(changes.length, "file")})`) : "",
            branch ? ` on ${branch}` : "",
            upstreamCommit ? [", upstream as ", id(upstreamCommit)] : "",
            [...new Set(merged.map((work) => work.commit))].map((holder) => {
              const held = merged
                .filter((work) => work.commit === holder)
                .map((work) => shortId(work.changesetId));
              return [", ", id(holder), ` holds changeset${held.length > 1 ? "s" : ""} ${held.join(" ")}`];
            }),
            skippedChecks ? yellow(` checks skipped: ${skippedChecks}`) : "",
            taskId && !type.startsWith("task") ? [dim(" task "), id(taskId)] : "",
          ],
        ],
      ),
    ),
    entries.some(({ taskId }) => taskId) && dim(hints.showTask()),
    nextBefore !== null && dim(`Older entries: --before ${nextBefore}`),
    earlierChain && dim(`Older entries: --chain ${shortId(earlierChain)}`),
  ],
});

export const commands = [log];
