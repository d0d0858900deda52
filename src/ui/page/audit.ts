import { call } from "./api.js";
import { button, el } from "./dom.js";
import { empty, loaderFor, reportNotice, type Panel } from "./parts.js";

export function auditPanel(): Panel {
  const list = el("div");
  const load = loaderFor(list);
  const show = (): Promise<void> =>
    load(async () => {
      const { findings } = await call("audit", {});
      if (findings.length === 0) return empty("No findings", "The repository is as the ledger says.");
      return findings.map((finding) => reportNotice(finding, "warn"));
    });
  const heading = el("div", "title", el("h1", "", "Audit"), button("push", "Check again", show));
  return { element: el("section", "sheet", heading, list), show };
}
