// The blocks that every section is made of.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { printable, printableLines } from "../../../base/text.js";
import type { Change, PathReason } from "../../../format/types.js";
import { useKeptScroll } from "../store/kept.js";
import type { Live } from "../store/live.js";
import type { Outcome, Tone } from "../store/outcomes.js";
import { route, setParams } from "../store/route.js";
import { Hint, Path, Some } from "./text.js";

const TYPING_PAUSE_MS = 200;
const LETTERS = { add: "A", modify: "M", delete: "D", rename: "R" };

export const Notice = ({ tone, children }: { tone: Tone; children: ComponentChildren }) => (
  <div class={`notice ${tone}`}>{children}</div>
);

export const Paths = ({ name, of }: { name: string; of: readonly string[] }) => (
  <div class="row">
    <Some name={name} of={of} most={5}>
      {(path) => <Path of={path} />}
    </Some>
  </div>
);

export const Report = ({ tone, message, hint, code, paths }: Outcome & { code?: string }) => (
  <Notice tone={tone}>
    <strong class="prose">{printableLines(message)}</strong> {hint && <Hint text={hint} />}{" "}
    {code && <code class="id">{code}</code>}
    {paths && <Paths name={message} of={paths} />}
  </Notice>
);

export const Empty = ({ title, advice }: { title: string; advice?: string }) => (
  <div class="empty">
    <strong>{title}</strong>
    {advice && <Hint text={advice} />}
  </div>
);

/** The result of a query, its error, or a word of waiting. */
export function Loaded<Result>({
  live,
  children,
}: {
  live: Live<Result>;
  children(result: Result): ComponentChildren;
}) {
  if (live.error) return <Report tone="bad" {...live.error} />;
  return live.result ? <>{children(live.result)}</> : <p class="loading">Loading…</p>;
}

/** A section that is one column of text. */
export function Sheet({
  name,
  title,
  tools,
  children,
}: Record<"title" | "name", string> & Partial<Record<"tools" | "children", ComponentChildren>>) {
  return (
    <div class="scroller" id="sheet" role="region" aria-label={title} tabIndex={0} ref={useKeptScroll(name)}>
      <div class="sheet">
        <div class="title">
          <h1>{title}</h1>
          <span class="row push">{tools}</span>
        </div>
        {children}
      </div>
    </div>
  );
}

/** A field whose text is a parameter of the address. */
export function ParamField({
  name,
  label,
  pauseMs = TYPING_PAUSE_MS,
}: {
  name: string;
  label: string;
  pauseMs?: number;
}) {
  const value = route.value.params[name] ?? "";
  const [typed, setTyped] = useState<string>();
  useLayoutEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(settle, pauseMs);
    return () => clearTimeout(timer);
  }, [typed]);
  function settle(): void {
    if (typed !== undefined) setParams({ [name]: typed, limit: undefined });
    setTyped(undefined);
  }
  return (
    <input
      type="search"
      id={`field-${name}`}
      aria-label={label}
      placeholder={label}
      value={typed ?? value}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      onBlur={settle}
    />
  );
}

/** The end of a command's output. It follows new lines unless the reader has scrolled up. */
export function Output({ label, text }: { label: string; text: string }) {
  const ref = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(
    () => void (isAtEnd.current && ref.current!.scrollTo({ top: ref.current!.scrollHeight })),
    [text],
  );
  const onScroll = (): void => {
    const { scrollTop, clientHeight, scrollHeight } = ref.current!;
    isAtEnd.current = scrollTop + clientHeight + 4 >= scrollHeight;
  };
  return (
    <pre class="output" role="group" aria-label={label} tabIndex={0} ref={ref} onScroll={onScroll}>
      {text || "No output."}
    </pre>
  );
}

export const KindLetter = ({ kind }: Pick<Change, "kind">) => (
  <b class={`kind ${kind}`} title={kind}>
    {LETTERS[kind]}
  </b>
);

export const Changes = ({ name, of, most = 8 }: { name: string; of: readonly Change[]; most?: number }) => (
  <div class="listing">
    <Some name={name} of={of} most={most}>
      {({ kind, path, from }) => (
        <div key={path}>
          <KindLetter kind={kind} /> <Path of={from === undefined ? path : `${from} → ${path}`} />
        </div>
      )}
    </Some>
  </div>
);

export const Reasons = ({ name, of }: { name: string; of: readonly PathReason[] }) => (
  <div class="listing">
    <Some name={name} of={of} most={8}>
      {({ path, reason }) => (
        <div>
          <Path of={path} />: {printable(reason)}
        </div>
      )}
    </Some>
  </div>
);

/** Whether an element has come near the part of its scroller that is in sight. With `once` it stays so. */
export function useInSight<E extends HTMLElement = HTMLDivElement>({ once = false } = {}) {
  const ref = useRef<E>(null);
  const [isInSight, setInSight] = useState(false);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => setInSight((was) => (once && was) || entries.at(-1)!.isIntersecting),
      { root: ref.current!.closest(".scroller"), rootMargin: "100% 0px" },
    );
    observer.observe(ref.current!);
    return () => observer.disconnect();
  }, []);
  return [ref, isInSight] as const;
}
