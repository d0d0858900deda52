// Names, times and messages. Whatever a user or an agent wrote stays text.
import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { formatDuration } from "../../../base/duration.js";
import { shortId } from "../../../base/ids.js";
import { firstLine, formatNumber, printable, printableLines } from "../../../base/text.js";
import type { ScopeRules } from "../../../format/types.js";
import { kept } from "../store/kept.js";
import type { Tone } from "../store/outcomes.js";
import { addressOf } from "../store/route.js";

const COPIED_MS = 1500;
const MORE_AT_ONCE = 500;
/** A backtick in a quoted path does not end a command. */
const BETWEEN_BACKTICKS = /`((?:'[^']*'|\\.|[^`'\\])*)`/;

const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 1000);

export const Badge = ({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Id = ({ of }: { of: string }) => (
  <code class="id" title={of}>
    {shortId(of)}
  </code>
);

export const Path = ({ of }: { of: string }) => <code class="path">{printable(of)}</code>;

export const HistoryLink = ({ path }: { path: string }) => (
  <a href={addressOf({ section: "ledger", params: { path } })} title="The history of this file">
    <Path of={path} />
  </a>
);

export const TaskLink = ({ taskId, goal }: { taskId: string; goal?: string | undefined }) => (
  <a href={addressOf({ section: "tasks", id: taskId })}>{goal ? titleOf(goal) : shortId(taskId)}</a>
);

export const titleOf = (message: string | null): string =>
  printable(firstLine(message ?? "")) || "No message";

export const Prose = ({ text }: { text: string }) => <p class="prose">{printableLines(text)}</p>;

export function Age({ of }: { of: string }) {
  const ahead = Date.parse(of) - Math.max(now.value, Date.now());
  return (
    <time dateTime={of} title={new Date(of).toLocaleString()}>
      {ahead >= 1000 ? `in ${formatDuration(ahead)}` : `${formatDuration(-ahead)} ago`}
    </time>
  );
}

export const Clock = ({ of }: { of: string }) => <time dateTime={of}>{new Date(of).toLocaleString()}</time>;

export function Command({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  return (
    <>
      <code class="command">{text}</code>
      <button type="button" class="small" aria-label={`Copy ${text}`} onClick={copy}>
        {isCopied ? "Copied" : "Copy"}
      </button>
    </>
  );
}

/** A hint of the library, whose commands stand between backticks. */
export const Hint = ({ text }: { text: string }) => (
  <>
    {printableLines(text)
      .split(BETWEEN_BACKTICKS)
      .map((part, at) => {
        if (at % 2 === 0) return part;
        return /^git .* /.test(part) ? <Command text={part} /> : <code>{part}</code>;
      })}
  </>
);

interface SomeProps<T> {
  /** Tells this list from others, so that it stays open. */
  name: string;
  of: readonly T[];
  most: number;
  children(item: T): ComponentChildren;
}

/** The first few of a list that may be very long, and a button for the rest. */
export function Some<T>({ name, of: items, most, children: show }: SomeProps<T>) {
  const [shown, setShown] = kept(`shown ${name}`, most);
  const rest = items.length - shown;
  return (
    <>
      {items.slice(0, shown).map(show)}
      {items.length > most && (
        <button type="button" class="link" onClick={() => setShown(rest > 0 ? shown + MORE_AT_ONCE : most)}>
          {rest > 0 ? `and ${formatNumber(rest)} more` : "show fewer"}
        </button>
      )}
    </>
  );
}

export function Scope({ viewId, scope }: { viewId: string; scope: ScopeRules }) {
  const { read, write, readGlob, writeGlob, hide } = scope;
  const groups = { writes: [...write, ...writeGlob], reads: [...read, ...readGlob], hides: hide };
  return (
    <>
      {Object.entries(groups).map(
        ([verb, paths]) =>
          paths.length > 0 && (
            <span class="row" key={verb}>
              {verb}
              <Some name={`${viewId} ${verb}`} of={paths} most={6}>
                {(path) => <Path of={path} />}
              </Some>
            </span>
          ),
      )}
    </>
  );
}
