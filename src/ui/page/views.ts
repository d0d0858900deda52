import { formatDuration } from "../../base/duration.js";
import type { ViewReport } from "../../format/types.js";
import { call } from "./api.js";
import { el } from "./dom.js";
import { age, badge, empty, idText, loaderFor, pathText, scopeParts, type Panel } from "./parts.js";

function card({
  viewId,
  state,
  label,
  scope,
  mode,
  isolation,
  createdAt,
  expiresAt,
  workspace,
  uncollected,
}: ViewReport): HTMLElement {
  const isOpen = state === "open";
  return el(
    "div",
    "card",
    el(
      "div",
      "row",
      label && el("strong", "", label),
      idText(viewId),
      badge(isOpen ? "good" : "warn", state),
      uncollected && badge("warn", "uncollected work"),
      el("span", "muted push", age(createdAt)),
    ),
    el("div", "facts muted", scopeParts(scope)),
    el(
      "div",
      "facts muted",
      el("span", "", `${mode} mode, ${isolation} isolation`),
      isOpen &&
        expiresAt &&
        el("span", "", `expires in ${formatDuration(Date.parse(expiresAt) - Date.now())}`),
      workspace && pathText(workspace),
    ),
  );
}

export function viewsPanel(): Panel {
  const list = el("div");
  const load = loaderFor(list);
  return {
    element: el("section", "sheet", el("h1", "", "Open views"), list),
    show: () =>
      load(async () => {
        const { views } = await call("listViews", {});
        return views.length > 0
          ? views.map(card)
          : empty("No view is open", "Make one with `git awbs view create`.");
      }),
  };
}
