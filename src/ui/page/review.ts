import { count } from "../../base/text.js";
import type { ChangesetListResult } from "../../format/types.js";
import { call } from "./api.js";
import { ChangesetView, standing, titleOf } from "./changeset.js";
import { el, fill, link, withProperties } from "./dom.js";
import { age, empty, problem, reportNotice, type Panel } from "./parts.js";

type Listed = ChangesetListResult["changesets"][number];

const addressOf = (changesetId: string): string => `#changesets/${changesetId}`;

function entry(listed: Listed, isShown: boolean): HTMLElement {
  const { changesetId, message, files, time } = listed;
  const facts = el(
    "span",
    "row muted",
    standing(listed),
    count(files, "file"),
    el("span", "push", age(time)),
  );
  return withProperties(link(addressOf(changesetId), "proposal", el("strong", "", titleOf(message)), facts), {
    ariaCurrent: String(isShown),
  });
}

/** The queue, and the changeset that the address names. An update never swaps that for another. */
export function reviewPanel(): Panel {
  const queue = withProperties(el("nav", "queue"), { ariaLabel: "Pending changesets" });
  const detail = el("div", "detail");
  let pending: Listed[] = [];
  let wanted: string | undefined;
  let shown: ChangesetView | undefined;

  async function showChangeset(changesetId: string): Promise<void> {
    if (shown?.changesetId !== changesetId) {
      shown = undefined;
      fill(detail);
    }
    try {
      const report = await call("inspectChangeset", { changesetId });
      const view = report.viewId ? await call("inspectView", { viewId: report.viewId }) : undefined;
      if (wanted !== changesetId) return;
      if (shown) shown.update(report, view);
      else fill(detail, (shown = new ChangesetView(report, view)).element);
    } catch (error) {
      if (wanted !== changesetId) return;
      shown = undefined;
      fill(detail, problem(error));
    }
  }

  function step(distance: number): void {
    const at = pending.findIndex(({ changesetId }) => changesetId === wanted);
    const next = pending[at < 0 ? 0 : at + distance];
    if (next) location.hash = addressOf(next.changesetId);
  }

  return {
    element: el("section", "review", queue, detail),
    async show(named) {
      const address = location.hash;
      const { changesets, damaged } = await call("listChangesets", {});
      if (location.hash !== address) return;
      pending = changesets;
      wanted = named ?? pending[0]?.changesetId;
      fill(
        queue,
        el("h2", "", pending.length > 0 ? "Pending" : "Nothing is pending"),
        pending.map((listed) => entry(listed, listed.changesetId === wanted)),
        damaged.map((report) => reportNotice(report)),
      );
      if (wanted !== undefined) {
        history.replaceState(null, "", addressOf(wanted));
        return showChangeset(wanted);
      }
      shown = undefined;
      fill(
        detail,
        empty("Nothing to review", "A changeset appears here after `git awbs changeset collect`."),
      );
    },
    keys: {
      n: () => step(1),
      p: () => step(-1),
      j: () => shown?.files.step(1),
      k: () => shown?.files.step(-1),
      d: () => shown?.scroll(0.5),
      u: () => shown?.scroll(-0.5),
      f: () => shown?.files.filter.focus(),
      a: () => shown?.apply(),
      r: () => shown?.reject(),
    },
  };
}
