// What surrounds the panels: the state of the database, the theme and the keyboard.
import type { StatusResult } from "../../format/types.js";
import { byId, el, fill } from "./dom.js";
import { badge, idText } from "./parts.js";

const THEME = "theme";

export function showStatus(status: StatusResult): void {
  const { protectedBranch, trustedCommit, branch, authority, pendingChangesets, openViews } = status;
  fill(
    byId("status"),
    el("strong", "", protectedBranch),
    idText(trustedCommit),
    branch !== "current" && badge("warn", `branch ${branch}`),
    badge(authority === "ready" ? "good" : "warn", `authority ${authority}`),
  );
  fill(byId("pending-count"), pendingChangesets > 0 && String(pendingChangesets));
  fill(byId("view-count"), openViews > 0 && String(openViews));
  document.title = `${pendingChangesets > 0 ? `(${pendingChangesets}) ` : ""}git-awbs`;
}

export function restoreTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

export function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  restoreTheme();
}

export const showHelp = (): void => (byId("help") as HTMLDialogElement).showModal();

/** Single keys act only while nothing is being typed and no dialog is open. */
export function listenForKeys(actionFor: (key: string) => (() => void) | undefined): void {
  addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    if (ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return;
    if (target instanceof HTMLInputElement && target.type === "search") {
      if (key === "Escape") target.blur();
      return;
    }
    const action = actionFor(key);
    if (action) event.preventDefault();
    action?.();
  });
}
