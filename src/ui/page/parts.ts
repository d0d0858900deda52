// The pieces that several panels show.
import { formatDuration } from "../../base/duration.js";
import { shortId } from "../../base/ids.js";
import { formatNumber, printable } from "../../base/text.js";
import type { ErrorReport, ScopeRules } from "../../format/types.js";
import { Failure } from "./api.js";
import { el, fill, withProperties, type Child } from "./dom.js";

/** One tab of the page. */
export interface Panel {
  element: HTMLElement;
  /** Called when the tab is opened, and when the database changes. `part` is what follows its name in the address. */
  show(part: string | undefined): Promise<void>;
  opened?(): void;
  keys?: Record<string, () => void>;
}

export type Tone = "good" | "warn" | "bad" | "plain";

export const badge = (tone: Tone, text: string): HTMLElement => el("span", `badge ${tone}`, text);

export const idText = (id: string): HTMLElement =>
  withProperties(el("code", "id", shortId(id)), { title: id });

export const pathText = (path: string): HTMLElement => el("code", "path", printable(path));

const ageOf = (time: string): string => `${formatDuration(Date.now() - Date.parse(time))} ago`;

export const age = (time: string): HTMLElement =>
  withProperties(el("time", "", ageOf(time)), { dateTime: time, title: new Date(time).toLocaleString() });

export function refreshAges(): void {
  for (const time of document.querySelectorAll("time")) time.textContent = ageOf(time.dateTime);
}

export const sizeText = (bytes: number): string =>
  bytes < 10_000 ? `${formatNumber(bytes)} B` : `${formatNumber(Math.round(bytes / 1000))} kB`;

export const empty = (title: string, advice = ""): HTMLElement =>
  el("div", "empty", el("strong", "", title), el("p", "", withCommands(advice)));

const withCommands = (text: string): Child =>
  text.split("`").map((part, index) => (index % 2 ? el("code", "", part) : part));

export const notice = (tone: Tone, ...children: Child[]): HTMLElement =>
  el("div", `notice ${tone}`, children);

export const reportNotice = ({ code, message, hint }: ErrorReport, tone: Tone = "bad"): HTMLElement =>
  notice(tone, el("strong", "", message), " ", el("code", "id", code), el("p", "", withCommands(hint)));

export const problem = (error: unknown): HTMLElement =>
  withProperties(error instanceof Failure ? reportNotice(error.report) : notice("bad", String(error)), {
    role: "alert",
  });

/** The first few of a list that may be very long. */
export const some = <T>(items: readonly T[], most: number, show: (item: T) => Child): Child => [
  items.slice(0, most).map(show),
  items.length > most && el("span", "muted", `and ${formatNumber(items.length - most)} more`),
];

export function scopeParts({ read, write, readGlob, writeGlob, hide }: ScopeRules): Child {
  const groups = { writes: [...write, ...writeGlob], reads: [...read, ...readGlob], hides: hide };
  return Object.entries(groups).map(
    ([verb, paths]) => paths.length > 0 && el("span", "row", verb, some(paths, 6, pathText)),
  );
}

/** Fills `target` with what a load gives, or with its failure. A load that a later one has overtaken is dropped. */
export function loaderFor(target: HTMLElement): (load: () => Promise<Child>) => Promise<void> {
  let latest = 0;
  return async (load) => {
    const turn = ++latest;
    target.ariaBusy = "true";
    const content = await load().catch(problem);
    if (turn === latest) fill(target, content).ariaBusy = "false";
  };
}
