import { call, signIn } from "./api.js";
import { auditPanel } from "./audit.js";
import { listenForKeys, restoreTheme, showHelp, showStatus, switchTheme } from "./chrome.js";
import { byId, fill } from "./dom.js";
import { ledgerPanel } from "./ledger.js";
import { problem, refreshAges, type Panel } from "./parts.js";
import { reviewPanel } from "./review.js";
import { searchPanel } from "./search.js";
import { viewsPanel } from "./views.js";

const LOOK_EVERY_MS = 750;
const AGES_EVERY_MS = 15_000;

const PANELS = new Map<string, Panel>([
  ["changesets", reviewPanel()],
  ["views", viewsPanel()],
  ["ledger", ledgerPanel()],
  ["search", searchPanel()],
  ["audit", auditPanel()],
]);

/** At once, so that the next key already reaches the new panel. */
const goTo = (name: string) => (): void => {
  history.pushState(null, "", `#${name}`);
  showPanel().catch(complain);
};

const KEYS: Record<string, () => void> = {
  ...Object.fromEntries([...PANELS.keys()].map((name, index) => [index + 1, goTo(name)])),
  "/": goTo("search"),
  "?": showHelp,
  t: switchTheme,
};

let current: Panel | undefined;
let shownRevision: string | undefined;

const complain = (error: unknown): void => void fill(byId("trouble"), problem(error));

function showPanel(): Promise<void> {
  const [typed = "", part] = location.hash.slice(1).split("/");
  const name = PANELS.has(typed) ? typed : "changesets";
  const panel = PANELS.get(name)!;
  if (panel !== current) {
    fill(byId("panel"), (current = panel).element);
    for (const tab of byId("tabs").querySelectorAll("a")) tab.ariaCurrent = String(tab.hash === `#${name}`);
    panel.opened?.();
  }
  return panel.show(part || undefined);
}

/** Draws the page again if the database has changed. */
async function look(): Promise<void> {
  const { revision } = await call("revision", {}).catch((error: unknown) => {
    shownRevision = undefined;
    throw error;
  });
  if (revision === shownRevision) return;
  shownRevision = revision;
  fill(byId("trouble"));
  showPanel().catch(complain);
  showStatus(await call("status", {}));
}

async function keepLooking(): Promise<void> {
  if (!document.hidden || !current) await look().catch(complain);
  setTimeout(keepLooking, LOOK_EVERY_MS);
}

restoreTheme();
byId("theme").onclick = switchTheme;
byId("keys").onclick = showHelp;
// A restarted server's address differs from this page's only in its fragment, which loads nothing by itself.
addEventListener("hashchange", () =>
  location.hash.startsWith("#token=") ? location.reload() : void showPanel().catch(complain),
);
addEventListener("decided", () => void look().catch(complain));
listenForKeys((key) => current?.keys?.[key] ?? KEYS[key]);
setInterval(refreshAges, AGES_EVERY_MS);
signIn().then(keepLooking, complain);
