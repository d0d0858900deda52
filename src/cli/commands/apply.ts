import { AwbsError, type ErrorCode } from "../../base/errors.js";
import { count } from "../../base/text.js";
import type { ApplyResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { checkoutLines, didOrWould, id, landingLines, reasonLines } from "../render.js";
import { dim, hint, red, yellow, type Lines } from "../text.js";
import { refreshLines } from "./view-upkeep.js";

type Result = NonNullable<ApplyResult["results"]>[number];

function resultLines(
  { changesetId, commit, error, changes = [], dropped, replayed = false }: Result,
  dryRun: boolean,
): Lines {
  if (error) {
    const [first = "", ...more] = error.message.split("\n");
    return [
      [id(changesetId), "  ", red("Refused: "), first, dim(` [${error.code}]`)],
      ...more.map((line) => `  ${line}`),
      ["  ", hint(error.hint)],
    ];
  }
  const landed = [
    didOrWould({ dryRun, replayed }, "land", "landed"),
    ` ${count(changes.length, "change")}`,
    commit ? [" as commit ", id(commit)] : "",
  ];
  return [
    [id(changesetId), "  ", changes.length === 0 ? "Nothing to land." : landed],
    ...reasonLines(yellow("Not landed:"), dropped),
  ];
}

function failure({ results = [] }: ApplyResult): AwbsError | false {
  const errors = results.flatMap(({ error }) => error ?? []);
  const message = `${errors.length} of ${count(results.length, "changeset")} did not land.`;
  return errors.length > 0 && new AwbsError(errors[0]!.code as ErrorCode, message, hints.listUnlanded());
}

const apply = command({
  name: "apply",
  otherName: "changeset apply",
  method: "apply",
  details:
    "The policy's checks run first, on the tree that would become trusted. Your checkout follows, unless that would overwrite your own work. Applying the same changeset again returns the first receipt.",
  positionals: { changesetId: "CHANGESET", changesetIds: "MORE" },
  examples: [
    ['apply --workspace ../ws -m "Fix the parser"', "Collect a workspace and land it"],
    ["apply 9c1e --dry-run", "Show what a collected changeset would land"],
    ["apply --all --merge", "Land the newest changeset of every view, merging where need be"],
    ["apply 9c1e --map out/result.md=chapters/03.md", "Land a file at another path"],
    ["apply --workspace ../ws --refresh", "Land the work, and go on in the same directory"],
  ],
  render: (result) =>
    result.results
      ? [
          result.results.length === 0 && "Nothing to land.",
          ...result.results.flatMap((one) => resultLines(one, result.dryRun)),
          ...checkoutLines(result),
        ]
      : [...landingLines(result), ...(result.refreshed ? refreshLines(result.refreshed, false) : [])],
  failure,
});

export const commands = [apply];
