import { button, el, type Child } from "./dom.js";
import { problem } from "./parts.js";

export interface Page {
  items: Child;
  next: (() => Promise<Page>) | undefined;
}

/** A page of a list, and a button that puts the next one in its own place. */
export function paged({ items, next }: Page, label: string): Child {
  if (!next) return items;
  const more = button("more", label, async () => {
    more.disabled = true;
    const following = await next().then((page) => paged(page, label), problem);
    more.replaceWith(...el("div", "", following).childNodes);
  });
  return [items, more];
}
