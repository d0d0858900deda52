// What the reader has done on the page survives Back and reload: drafts, opened parts, scroll and focus.
import { signal, type Signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { getOrCreate } from "../../../base/collections.js";

const READER_ACTS = ["keydown", "pointerdown", "wheel", "touchstart"];

const values = new Map<string, Signal<unknown>>();

/** A value of this tab or, in `localStorage`, of this browser. A component that reads it follows it. */
export function kept<T>(key: string, initial: T, storage = sessionStorage): [T, (value: T) => void] {
  const value = getOrCreate(values, key, () => signal(JSON.parse(storage.getItem(key) ?? "null")));
  const set = (next: T): void => {
    value.value = next;
    storage.setItem(key, JSON.stringify(next));
  };
  return [(value.value as T | null) ?? initial, set];
}

/** Content arrives bit by bit, so `restore` is repeated as `target` changes, until the reader acts there. */
function untilReaderActs(target: Node, restore: () => void, done = (): void => undefined): () => void {
  const observer = new MutationObserver(restore);
  const stop = (): void => {
    observer.disconnect();
    for (const type of READER_ACTS) removeEventListener(type, stop, true);
    done();
  };
  observer.observe(target, { childList: true, subtree: true });
  for (const type of READER_ACTS) addEventListener(type, stop, { capture: true, passive: true });
  restore();
  return stop;
}

/** Gives an element the scroll position that it last had under `key`. */
export function useKeptScroll<E extends HTMLElement = HTMLDivElement>(key: string) {
  const ref = useRef<E>(null);
  useLayoutEffect(() => {
    const element = ref.current!;
    const top = Number(sessionStorage.getItem(`scroll ${key}`));
    let isRestoring = true;
    const stop = untilReaderActs(
      element,
      () => void (isRestoring && element.scrollTo({ top })),
      () => (isRestoring = false),
    );
    const save = (): void => {
      const isCutShort =
        element.scrollTop < top && element.scrollTop + element.clientHeight + 1 >= element.scrollHeight;
      if (isRestoring && isCutShort) return;
      isRestoring = false;
      sessionStorage.setItem(`scroll ${key}`, String(element.scrollTop));
    };
    isRestoring = top > 0;
    element.scrollTo({ top });
    element.addEventListener("scroll", save);
    return () => (stop(), element.removeEventListener("scroll", save));
  }, [key]);
  return ref;
}

function selectorOf(element: Element): string | undefined {
  if (element.id) return `#${CSS.escape(element.id)}`;
  const name = ["href", "aria-label"].find((attribute) => element.hasAttribute(attribute));
  return name && `[${name}="${CSS.escape(element.getAttribute(name)!)}"]:not([id])`;
}

/** Each entry of the history remembers what had the focus. */
export function keepFocus(): void {
  let stop: (() => void) | undefined;
  const restore = (): void => {
    stop?.();
    const focus = (history.state as { focus?: string } | null)?.focus;
    if (focus)
      stop = untilReaderActs(document.body, () => {
        if (!document.activeElement?.matches(focus))
          document.querySelector<HTMLElement>(focus)?.focus({ preventScroll: true });
      });
  };
  addEventListener("focusin", ({ target }) => {
    const element = target as Element;
    if (!element.closest("dialog")) history.replaceState({ focus: selectorOf(element) }, "");
  });
  addEventListener("popstate", restore);
  restore();
}
