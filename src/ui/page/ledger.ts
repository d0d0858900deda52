import { count } from "../../base/text.js";
import type { LogEntry } from "../../format/types.js";
import { call } from "./api.js";
import { button, el, fill, link, type Child } from "./dom.js";
import { paged, type Page } from "./paged.js";
import { age, badge, idText, loaderFor, notice, pathText, some, type Panel } from "./parts.js";

function event({
  sequence,
  type,
  time,
  summary,
  commit,
  author,
  signer,
  changesetId,
  changes,
}: LogEntry): HTMLElement {
  return el(
    "li",
    commit ? "landed" : type,
    el(
      "div",
      "row",
      changesetId ? link(`#changesets/${changesetId}`, "", summary) : summary,
      el("span", "muted push", age(time)),
    ),
    el(
      "div",
      "facts muted",
      el("span", "row", `#${sequence}`, badge(commit ? "good" : "plain", type)),
      commit && el("span", "row", idText(commit), `by ${author}`),
      el("span", "row", "key", idText(signer)),
      el(
        "span",
        "row",
        some(changes, 3, ({ path }) => pathText(path)),
      ),
    ),
  );
}

async function entries(before?: number): Promise<Page> {
  const { entries: found, nextBefore } = await call("log", { before });
  return { items: found.map(event), next: nextBefore === null ? undefined : () => entries(nextBefore) };
}

async function verdict(deep: boolean): Promise<Child> {
  const { chainId, entries: total } = await call("verifyLedger", { deep });
  const checked = deep ? "Every link, signature, apply and file" : "Every link and signature";
  return notice(
    "good",
    el("strong", "", `Verified ${count(total, "entry", "entries")}. `),
    `${checked} of chain `,
    idText(chainId),
    " holds. Later entries are verified as they arrive.",
  );
}

export function ledgerPanel(): Panel {
  const [state, timeline] = [el("div"), el("ol", "timeline")];
  const [loadState, loadTimeline] = [loaderFor(state), loaderFor(timeline)];
  let isChecked = false;
  const doubt = (error: unknown): never => {
    isChecked = false;
    throw error;
  };
  const verify = (deep: boolean): Promise<void> => {
    isChecked = true;
    fill(state, notice("plain", "Verifying…"));
    return loadState(() => verdict(deep).catch(doubt));
  };
  const heading = el(
    "div",
    "title",
    el("h1", "", "Ledger"),
    button("push", "Verify deeply", () => void verify(true)),
  );
  return {
    element: el("section", "sheet", heading, state, timeline),
    async show() {
      // A check from genesis takes as long as the ledger is, so it is repeated only after a failure.
      await loadTimeline(() => entries().then((page) => paged(page, "Older entries"), doubt));
      if (!isChecked) await verify(false);
    },
  };
}
