// The pieces that several commands print.
import { formatDuration } from "../base/duration.js";
import { AwbsError } from "../base/errors.js";
import { shortId } from "../base/ids.js";
import { count } from "../base/text.js";
import type {
  ApplyResult,
  Change,
  DbCheckoutResult,
  Finding,
  PathReason,
  ScopeRules,
  ViewReport,
  ViewRevokeResult,
} from "../format/types.js";
import * as hints from "../hints/index.js";
import { bold, cyan, dim, fields, green, hint, red, yellow, type Lines, type Text } from "./text.js";

const MOST_LISTED = 200;
const MARKS = { add: green("A"), modify: yellow("M"), delete: red("D"), rename: cyan("R") };

export const id = (value: string): Text => yellow(shortId(value));

export const age = (time: string): string => formatDuration(Date.now() - Date.parse(time));

function capped<T>(items: readonly T[], line: (item: T) => Text): Text[] {
  const rest = items.length - MOST_LISTED;
  return [
    ...items.slice(0, MOST_LISTED).map((item) => ["  ", line(item)]),
    ...(rest > 0 ? [dim(`  and ${rest} more; --json lists all`)] : []),
  ];
}

export const changeLines = (changes: readonly Change[]): Text[] =>
  capped(changes, ({ path, kind, from, oldMode, mode }) => [
    MARKS[kind],
    " ",
    from === undefined ? path : `${from} → ${path}`,
    oldMode && mode && oldMode !== mode ? dim(` (${oldMode} → ${mode})`) : "",
  ]);

export const reasonLines = (heading: Text, items: readonly PathReason[] = []): Text[] =>
  items.length === 0 ? [] : [heading, ...capped(items, ({ path, reason }) => [path, dim(`: ${reason}`)])];

export const pathLines = (paths: readonly string[]): Text[] => capped(paths, (path) => path);

export const scopeFields = ({
  read,
  write,
  readGlob,
  writeGlob,
  hide,
}: ScopeRules): Record<string, string> => ({
  read: [...read, ...readGlob].join(", "),
  write: [...write, ...writeGlob].join(", "),
  hide: hide.join(", "),
});

export function viewLines(view: ViewReport): Text[] {
  const { viewId, state, label, workspace, baseCommit, scope, mode, isolation, createdAt, expiresAt } = view;
  return [
    [bold("View "), yellow(viewId), ` (${state})`],
    ...fields({
      label,
      workspace,
      base: [id(baseCommit), view.baseBranch ? ` of ${view.baseBranch}` : ""],
      "lands on": view.branch,
      ...scopeFields(scope),
      terms: `${mode} mode, ${isolation} isolation`,
      created: createdAt,
      expires: expiresAt,
    }),
  ];
}

/** "Revoked", "Would revoke" or "Already revoked". */
export function didOrWould(
  { dryRun, replayed }: Pick<ViewRevokeResult, "dryRun" | "replayed">,
  verb: string,
  past: string,
): Text {
  if (replayed) return `Already ${past}`;
  return dryRun ? `Would ${verb}` : green(past[0]!.toUpperCase() + past.slice(1));
}

type CheckoutFields = Pick<DbCheckoutResult, "checkout" | "checkoutPaths" | "checkoutReason">;

export function checkoutProblem({
  checkout,
  checkoutPaths,
  checkoutReason,
}: CheckoutFields): AwbsError | undefined {
  if (checkout === "updated" || checkout === "none") return undefined;
  const remedy =
    checkout === "diverged"
      ? hints.adoptOutsideCommit()
      : checkoutPaths.length > 0
        ? hints.clearWayForCheckout()
        : hints.checkOutOnceSettled();
  return new AwbsError(
    "E_CHECKOUT_BLOCKED",
    `Your checkout ${checkout === "behind" ? "is behind" : "has diverged"}: ${checkoutReason}.`,
    remedy,
  );
}

export function checkoutLines(result: CheckoutFields): Lines {
  const problem = checkoutProblem(result);
  return problem ? [yellow(problem.message), ...pathLines(result.checkoutPaths), hint(problem.hint)] : [];
}

export function landingLines(result: ApplyResult): Lines {
  const { changesetId, commit, changes, dropped, skipped, checks, skippedChecks, merged } = result;
  const headline: Text =
    changes.length === 0 && !commit
      ? "Nothing to land."
      : [
          didOrWould(result, "land", "landed"),
          ` ${count(changes.length, "change")}`,
          result.branch === undefined ? "" : [" on ", bold(result.branch)],
          commit ? [" as commit ", id(commit)] : "",
          dim(` (changeset ${shortId(changesetId)}${merged ? ", merged" : ""})`),
        ];
  return [
    headline,
    ...changeLines(changes),
    ...reasonLines(yellow("Not landed:"), dropped),
    ...reasonLines("Skipped:", skipped),
    checks && dim(`${result.dryRun ? "Checks that would run" : "Checks passed"}: ${checks.join(", ")}`),
    skippedChecks !== undefined && yellow(`Checks skipped: ${skippedChecks}`),
    ...checkoutLines(result),
    result.hint !== undefined && hint(result.hint),
  ];
}

export const findingLines = (findings: readonly Finding[]): Text[] =>
  findings.flatMap((finding) => [
    [red(finding.code), " ", finding.message],
    ["  ", hint(finding.hint)],
  ]);

export const findingsFailure = ({ findings }: { findings: readonly Finding[] }): AwbsError | false =>
  findings.length > 0 &&
  new AwbsError(
    "E_FINDINGS",
    `${count(findings.length, "finding")}.`,
    "Each one names the command that mends it.",
  );
