import { formatDuration } from "../../base/duration.js";
import { count, firstLine } from "../../base/text.js";
import type { Change, ChangesetInspectResult, PathReason, ViewReport } from "../../format/types.js";
import { call } from "./api.js";
import { askToApply, askToReject } from "./decide.js";
import { fileDiff } from "./diff.js";
import { button, el, fill, withProperties, type Child } from "./dom.js";
import { FileList } from "./file-list.js";
import { badge, empty, idText, loaderFor, pathText, scopeParts, some, type Tone } from "./parts.js";

const TONES = { valid: "good", invalid: "bad", review: "warn", applied: "good", rejected: "plain" } as const;
const MOST_REASONS = 200;

export function standing({ state, status }: Pick<ChangesetInspectResult, "state" | "status">): HTMLElement {
  const word = state === "pending" ? status : state;
  return badge(TONES[word], word);
}

export const titleOf = (message: string | null): string => firstLine(message ?? "") || "No message";

/** One changeset, for as long as it is shown. Its files never change, since its id is their hash. */
export class ChangesetView {
  readonly files: FileList;
  readonly element: HTMLElement;
  private readonly summary = el("div");
  private readonly outcome = withProperties(el("div"), { role: "status" });
  private readonly diff = withProperties(el("div", "diff"), {
    tabIndex: 0,
    role: "region",
    ariaLabel: "Differences",
  });
  private readonly loadDiff = loaderFor(this.diff);
  private readonly violations: Map<string, string>;

  constructor(
    private report: ChangesetInspectResult,
    private view: ViewReport | undefined,
  ) {
    const { changes, violations } = report;
    this.violations = new Map(violations.map(({ path, reason }) => [path, reason]));
    this.files = new FileList(
      changes,
      (change) => this.violationOf(change) !== undefined,
      (change) => void this.showFile(change),
    );
    this.element = el(
      "article",
      "changeset",
      el("header", "", this.summary, this.outcome),
      changes.length > 0 ? el("div", "changes", this.files.element, this.diff) : empty("It changes no file"),
    );
    this.update(report, view);
    this.files.step(0);
  }

  get changesetId(): string {
    return this.report.changesetId;
  }

  update(report: ChangesetInspectResult, view: ViewReport | undefined): void {
    [this.report, this.view] = [report, view];
    const { state, status, changes, violations, skipped, message } = report;
    const body = message?.slice(firstLine(message).length).trim();
    const action = (style: string, label: string, key: string, act: () => void): HTMLButtonElement =>
      button(style, [label, withProperties(el("kbd", "", key), { ariaHidden: "true" })], act);
    const apply = action("primary", status === "review" ? "Approve" : "Apply", "a", () => this.apply());
    const decisions = state === "pending" && [
      action("", "Reject", "r", () => this.reject()),
      withProperties(apply, { disabled: !this.canApply }),
    ];
    fill(
      this.summary,
      el("div", "title", el("h1", "", titleOf(message)), standing(report), el("span", "row push", decisions)),
      el(
        "div",
        "facts muted",
        el("span", "row", idText(this.changesetId), count(changes.length, "file")),
        this.facts(),
      ),
      body && el("p", "message", body),
      reasons(status === "invalid" ? "bad" : "warn", "violation", violations),
      reasons("plain", "skipped path", skipped),
    );
  }

  apply(): void {
    if (this.canApply) void this.tell(askToApply(this.report));
  }

  reject(): void {
    if (this.report.state === "pending") void this.tell(askToReject(this.report));
  }

  scroll(pages: number): void {
    this.diff.scrollBy({ top: pages * this.diff.clientHeight });
  }

  private get canApply(): boolean {
    return this.report.state === "pending" && this.report.status !== "invalid" && this.view?.state === "open";
  }

  private facts(): Child {
    const { view } = this;
    const { state, run, metadata } = this.report;
    const isStranded = state === "pending" && view?.state !== "open";
    return [
      view &&
        el(
          "span",
          "row",
          "view",
          view.label ? el("strong", "", view.label) : idText(view.viewId),
          isStranded && badge("bad", view.state),
        ),
      view && scopeParts(view.scope),
      run &&
        badge(
          run.exitStatus ? "bad" : "plain",
          `exit ${run.exitStatus} after ${formatDuration(run.durationMs)}`,
        ),
      Object.entries(metadata).map((pair) => el("code", "", pair.join("="))),
    ];
  }

  private violationOf({ path, from = path }: Change): string | undefined {
    return this.violations.get(path) ?? this.violations.get(from);
  }

  private async showFile(change: Change): Promise<void> {
    const compared = call("compareFile", { changesetId: this.changesetId, path: change.path });
    await this.loadDiff(async () => fileDiff(change, this.violationOf(change), await compared));
    this.diff.scrollTop = 0;
  }

  private async tell(decision: Promise<Child>): Promise<void> {
    const outcome = await decision;
    if (!outcome) return;
    fill(this.outcome, outcome);
    dispatchEvent(new Event("decided"));
  }
}

function reasons(tone: Tone, noun: string, items: readonly PathReason[]): Child {
  if (items.length === 0) return undefined;
  const list = some(items, MOST_REASONS, ({ path, reason }) => el("div", "", pathText(path), ": ", reason));
  const details = el(
    "details",
    `notice ${tone}`,
    el("summary", "", count(items.length, noun)),
    el("div", "reasons", list),
  );
  return withProperties(details, { open: tone !== "plain" });
}
