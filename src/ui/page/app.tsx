import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { printable } from "../../base/text.js";
import { Banners } from "./banners.js";
import { Report } from "./parts/blocks.js";
import { Dialog, dialog, openDialog } from "./parts/dialog.js";
import { Badge, Id } from "./parts/text.js";
import { Review } from "./review/review.js";
import { Audit } from "./sections/audit.js";
import { Ledger } from "./sections/ledger.js";
import { Search } from "./sections/search.js";
import { Tasks } from "./sections/tasks.js";
import { Runs, Views } from "./sections/views.js";
import { refusal, silentSince } from "./store/connection.js";
import { kept } from "./store/kept.js";
import { useKeys } from "./store/keys.js";
import { useLive } from "./store/live.js";
import { addressOf, go, route, type Route } from "./store/route.js";

const SECTIONS = [
  { name: "changesets", label: "Changesets", Content: Review },
  { name: "runs", label: "Runs", Content: Runs },
  { name: "views", label: "Views", Content: Views },
  { name: "tasks", label: "Tasks", Content: Tasks },
  { name: "ledger", label: "Ledger", Content: Ledger },
  { name: "search", label: "Search", Content: Search },
  { name: "audit", label: "Audit", Content: Audit },
];

const KEYS = {
  "n p": "Next and previous changeset",
  "j k": "Next and previous file",
  "d u": "Down and up in the file",
  f: "Filter the files",
  v: "Unified or side by side",
  c: "Comment on a line",
  "a r": "Apply, and reject",
  x: "Choose the changeset, to decide several at once",
  "A R": "Apply, and reject, the chosen changesets",
  "1–7": "Go to a section",
  "/": "Search",
  t: "Light or dark",
  Esc: "Close a dialog, leave a field, or dismiss a result",
};

const showKeys = (): void =>
  openDialog(
    <Dialog title="Keyboard">
      <dl>
        {Object.entries(KEYS).map(([keys, does]) => (
          <>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd>{key}</kbd>
              ))}
            </dt>
            <dd>{does}</dd>
          </>
        ))}
      </dl>
    </Dialog>,
  );

/** Returns the switch. The page follows the system until the reader chooses the other theme. */
function useTheme(): () => void {
  const [theme, setTheme] = kept("theme", "", localStorage);
  useLayoutEffect(() => void (document.documentElement.style.colorScheme = theme), [theme]);
  return () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    setTheme(theme && theme !== system ? "" : system === "dark" ? "light" : "dark");
  };
}

/** Each section opens where the reader left it. Its own tab leads back to its start. */
const lastPlaces = new Map<string, Route>();
const placeIn = (section: string): Route =>
  (section !== route.value.section && lastPlaces.get(section)) || { section };

function Header() {
  const status = useLive("status", {}).result;
  const hasFailure = Object.values(useLive("verdicts", {}).result ?? {}).some(({ failure }) => failure);
  const switchTheme = useTheme();
  const search = (): void => {
    if (route.value.section !== "search") go(placeIn("search"));
    queueMicrotask(() => document.getElementById("field-query")?.focus());
  };
  lastPlaces.set(route.value.section, route.value);
  useKeys({
    ...Object.fromEntries(SECTIONS.map(({ name }, at) => [at + 1, () => go(placeIn(name))])),
    "/": search,
    "?": showKeys,
    t: switchTheme,
  });
  const [repository, setRepository] = kept("repository", "");
  const name = printable(repository.split("/").at(-1)!) || "git-awbs";
  const pending = status?.pendingChangesets ?? 0;
  useLayoutEffect(() => {
    if (status?.repository) setRepository(status.repository);
    document.title = `${pending > 0 ? `(${pending}) ` : ""}${name} · git-awbs`;
  }, [status, name]);
  const counts: Record<string, number | undefined> = { changesets: pending, views: status?.openViews };
  const isCurrent = !silentSince.value && !refusal.value;
  return (
    <header class="bar">
      <strong class="row repository" title={printable(repository)}>
        <img src="/icon.svg" alt="git-awbs" width={20} height={20} />
        <span>{name}</span>
      </strong>
      <nav class="tabs" aria-label="Sections">
        {SECTIONS.map(({ name: section, label }) => (
          <a
            key={section}
            id={`section-${section}`}
            href={addressOf(placeIn(section))}
            aria-current={section === route.value.section}
          >
            {label} {!!counts[section] && <Badge>{counts[section]}</Badge>}
            {section === "views" && status?.requests && (
              <Badge tone="warn">{status.requests.length} asking</Badge>
            )}
          </a>
        ))}
      </nav>
      <div class="row push">
        {status && (
          <>
            <strong>{printable(status.protectedBranch)}</strong>
            <span class="wide">
              <Id of={status.trustedCommit} />
            </span>
            {hasFailure ? (
              <Badge tone="bad">integrity failure</Badge>
            ) : (
              isCurrent && (
                <Badge tone={status.authority === "ready" ? "good" : "warn"}>
                  {status.authority === "ready" ? "can sign" : "cannot sign"}
                </Badge>
              )
            )}
          </>
        )}
        <button class="quiet" aria-label="Switch between light and dark" onClick={switchTheme}>
          ◐
        </button>
        <button class="quiet" aria-label="Keyboard shortcuts" onClick={showKeys}>
          ?
        </button>
      </div>
    </header>
  );
}

/** A fault in drawing one place must not leave the last place on the screen under a new address. */
function Section() {
  const [fault, reset] = useErrorBoundary(reportError);
  const place = route.value;
  useLayoutEffect(() => void (fault && reset()), [place]);
  const { Content } = SECTIONS.find(({ name }) => name === place.section) ?? SECTIONS[0]!;
  return (
    <main>
      {fault ? (
        <Report tone="bad" message={`The page could not draw this: ${fault}`} hint="Reload the page." />
      ) : (
        <Content />
      )}
    </main>
  );
}

const OpenDialog = () => dialog.value ?? null;

export const App = () => (
  <>
    <Header />
    <Banners />
    <Section />
    <OpenDialog />
  </>
);
