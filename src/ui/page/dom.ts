// The page is built only from these pieces. A string always becomes text, with its control characters spelt out.
import { printableLines } from "../../base/text.js";

export type Child = Node | string | false | null | undefined | readonly Child[];

function toNodes(child: Child): (Node | string)[] {
  if (!child) return [];
  if (typeof child === "string") return [printableLines(child)];
  return child instanceof Node ? [child] : child.flatMap(toNodes);
}

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren();
  for (const node of toNodes(children)) element.append(node);
  return element;
}

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = fill(document.createElement(tag), children);
  if (className) element.className = className;
  return element;
}

export const withProperties = <E extends Element>(element: E, properties: Partial<E>): E =>
  Object.assign(element, properties);

export const link = (href: string, className: string, ...children: Child[]): HTMLAnchorElement =>
  withProperties(el("a", className, children), { href });

export const button = (className: string, label: Child, onclick: () => void): HTMLButtonElement =>
  withProperties(el("button", className, label), { type: "button", onclick });

export const searchBox = (label: string, oninput: () => void): HTMLInputElement =>
  withProperties(el("input"), {
    type: "search",
    placeholder: label,
    ariaLabel: label,
    spellcheck: false,
    oninput,
  });

export const byId = (id: string): HTMLElement => document.getElementById(id)!;
