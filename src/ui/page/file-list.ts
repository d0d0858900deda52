import { printable } from "../../base/text.js";
import type { Change } from "../../format/types.js";
import { el, fill, searchBox, withProperties } from "./dom.js";

/** As in review.css. */
const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;
const LETTERS = { add: "A", modify: "M", delete: "D", rename: "R" };

/** A changeset's files. Only the rows in sight are in the document, so their number does not matter. */
export class FileList {
  readonly filter = searchBox("Filter files", () => this.applyFilter());
  private readonly rows = el("div", "file-rows");
  private readonly scroller = withProperties(el("div", "file-scroller", this.rows), {
    role: "listbox",
    ariaLabel: "Changed files",
    tabIndex: 0,
  });
  readonly element = el("div", "files", this.filter, this.scroller);
  private listed: readonly Change[];
  private selected: Change | undefined;

  constructor(
    private readonly changes: readonly Change[],
    private readonly isViolation: (change: Change) => boolean,
    private readonly onSelect: (change: Change) => void,
  ) {
    this.listed = changes;
    this.scroller.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    this.element.onkeydown = (event) => {
      const distance = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.key === "Enter") this.scroller.focus();
      if (!distance) return;
      event.preventDefault();
      this.step(distance);
    };
  }

  step(distance: number): void {
    const from = this.selected ? this.listed.indexOf(this.selected) : -1;
    this.select(Math.max(0, Math.min(this.listed.length - 1, from + distance)));
  }

  private select(index: number): void {
    const change = this.listed[index];
    if (change && change !== this.selected) this.onSelect((this.selected = change));
    const { scroller } = this;
    this.rows.style.height = `${this.listed.length * ROW_HEIGHT}px`;
    const lowest = (index + 1) * ROW_HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), index * ROW_HEIGHT);
    this.draw();
  }

  private applyFilter(): void {
    const fold = (text: string): string => text.normalize().toLowerCase();
    const wanted = fold(this.filter.value.trim());
    this.listed = this.changes.filter(({ path }) => fold(path).includes(wanted));
    this.step(0);
  }

  private draw(): void {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const inSight = this.listed.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    this.rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    fill(
      this.rows,
      inSight.map((change, offset) => this.row(change, first + offset)),
    );
  }

  private row(change: Change, index: number): HTMLElement {
    const path = printable(change.path);
    const slash = path.lastIndexOf("/");
    const row = el(
      "div",
      "file",
      el("b", change.kind, LETTERS[change.kind]),
      el("span", "name", path.slice(slash + 1)),
      el("span", "directory muted", path.slice(0, Math.max(0, slash))),
      this.isViolation(change) && withProperties(el("b", "delete", "!"), { title: "Breaks the contract" }),
    );
    return withProperties(row, {
      role: "option",
      title: path,
      ariaSelected: String(change === this.selected),
      onclick: () => this.select(index),
    });
  }
}
