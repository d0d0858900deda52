// Single keys. They act only while nothing is being typed and no dialog is open.
import { useLayoutEffect, useRef } from "preact/hooks";

type Keys = Record<string, (() => void) | undefined>;

const bound = new Set<{ current: Keys }>();

/** Binds keys for as long as the component is shown. */
export function useKeys(keys: Keys): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    bound.add(latest);
    return () => void bound.delete(latest);
  }, []);
}

export function listenForKeys(): void {
  let held: string | undefined;
  addEventListener("keydown", (event) => {
    const { key, ctrlKey, metaKey, altKey, repeat } = event;
    if (ctrlKey || metaKey || altKey) return;
    const field = (event.target as Element).closest<HTMLElement>(
      "input:not([type=checkbox]), textarea, select",
    );
    const isInDialog = document.querySelector("dialog[open]") !== null;
    if (!repeat) held = undefined;
    if (field || isInDialog) {
      // The key that led to a field may still be down.
      if (key === held) event.preventDefault();
      if (key !== "Escape" || isInDialog) return;
      // In a search field the browser would also clear the query.
      event.preventDefault();
      field?.blur();
      history.replaceState(null, "");
      return;
    }
    const action = [...bound].map(({ current }) => current[key]).find(Boolean);
    if (!action) return;
    event.preventDefault();
    held = key;
    action();
  });
}
