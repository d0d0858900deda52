// The page's one store. A component names the queries that it shows, and the server keeps their answers current.
import { batch, signal, type Signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { getOrCreate } from "../../../base/collections.js";
import { HEARTBEAT_MS, type Answer, type Queries, type Updates, type Watched } from "../../protocol.js";
import { post, refusal, silentSince } from "./connection.js";

const PATIENCE_MS = HEARTBEAT_MS + 2000;

/** Neither field is there until the first answer arrives. */
export type Live<Result> = Partial<Answer<Result>>;

interface Entry {
  query: Watched;
  answer: Signal<Live<unknown>>;
  users: number;
}

const entries = new Map<string, Entry>();
let watch: AbortController | undefined;
let restart: number | undefined;
let patience: number | undefined;
let answeredAt = new Date();

/** The answer to a query, for as long as the component is shown. Without options nothing is asked. */
export function useLive<Name extends keyof Queries>(
  name: Name,
  options: Queries[Name][0] | undefined | false,
): Live<Queries[Name][1]> {
  const key = options && JSON.stringify([name, options]);
  const entry = options
    ? getOrCreate(entries, key as string, () => ({ query: { name, options }, answer: signal({}), users: 0 }))
    : undefined;
  useLayoutEffect(() => {
    if (!entry) return undefined;
    if (entry.users++ === 0) watchAgain();
    return () => void (--entry.users === 0 && watchAgain());
  }, [entry]);
  return (entry?.answer.value ?? {}) as Live<Queries[Name][1]>;
}

/** For a list whose query is being edited: the earlier answer stays, marked as busy, until the new one is there. */
export function useSteady<Result>(live: Live<Result>): Live<Result> & { isBusy: boolean } {
  const last = useRef(live);
  const isBusy = !live.result && !live.error;
  if (!isBusy) last.current = live;
  return { ...last.current, isBusy };
}

/** An answer that nothing shows is dropped, so that no component ever starts from an old one. */
function watchAgain(): void {
  restart ??= setTimeout(() => {
    restart = undefined;
    for (const [key, { users }] of entries) if (users === 0) entries.delete(key);
    watch?.abort();
    if (document.hidden) stopWaiting();
    else void keepCurrent([...entries.values()], (watch = new AbortController()).signal);
  });
}

function stopWaiting(): void {
  clearTimeout(patience);
  patience = undefined;
}

async function keepCurrent(shown: Entry[], signal: AbortSignal): Promise<void> {
  while (!signal.aborted && !refusal.peek()) {
    patience ??= setTimeout(() => (silentSince.value = answeredAt), PATIENCE_MS);
    const watched = shown.map(({ query }) => query);
    const reply = await post<Updates>("watch", { watched }, { signal }).catch(() => undefined);
    if (!reply) return;
    stopWaiting();
    answeredAt = new Date();
    batch(() => {
      silentSince.value = undefined;
      refusal.value = reply.error;
      reply.result?.updates.forEach((update, at) => {
        if (!update) return;
        shown[at]!.query.hash = update.hash;
        shown[at]!.answer.value = update.answer;
      });
    });
  }
}

document.addEventListener("visibilitychange", watchAgain);
