import { count, printable } from "../../../base/text.js";
import type { IndexFindResult } from "../../../format/types.js";
import { Empty, Loaded, Notice, ParamField, Reasons, Sheet } from "../parts/blocks.js";
import { Checkbox } from "../parts/dialog.js";
import { Badge, HistoryLink, Prose } from "../parts/text.js";
import { useLive, useSteady } from "../store/live.js";
import { route, setParams } from "../store/route.js";

const PAGE = 20;
const MOST_RESULTS = 1000;

type Found = Omit<IndexFindResult["entries"][number], "score">;

export function Search() {
  const { query = "", exact, ...params } = route.value.params;
  const text = query.trim();
  const limit = Number(params.limit) || PAGE;
  const ranked = useLive("find", !!text && !exact && { text, limit });
  const matches = useLive("query", !!text && !!exact && { grep: text, limit });
  const asFound = matches.result && {
    entries: matches.result.entries.map(({ path, lines = [] }) => ({ path, snippets: lines })),
  };
  const found = useSteady<{ entries: Found[] } & Pick<IndexFindResult, "unread">>(
    exact ? (asFound ? { result: asFound } : { error: matches.error }) : ranked,
  );
  return (
    <Sheet name={JSON.stringify(["search", text, exact])} title="Search">
      <div class="filters" role="search">
        <ParamField name="query" label="What you are looking for" />
        <Checkbox
          label="Exact text"
          checked={!!exact}
          onChange={(checked) => setParams({ exact: checked ? "yes" : undefined })}
        />
      </div>
      {text ? (
        <div aria-busy={found.isBusy}>
          <Loaded live={found}>
            {({ entries, unread }) => (
              <>
                {entries.length === 0 && <Empty title="Nothing matches" />}
                {entries.map((entry) => (
                  <Result key={entry.path} {...entry} />
                ))}
                {entries.length >= limit && limit < MOST_RESULTS && (
                  <button
                    id="more"
                    onClick={() => setParams({ limit: String(Math.min(2 * limit, MOST_RESULTS)) })}
                  >
                    More results
                  </button>
                )}
                {unread && unread.total > 0 && (
                  <Notice tone="plain">
                    The content of {count(unread.total, "file")} was not searched.
                    <Reasons name="unread" of={unread.files} />
                  </Notice>
                )}
              </>
            )}
          </Loaded>
        </div>
      ) : (
        <Empty
          title="Search the trusted commit"
          advice="Give a few words or a whole sentence. The best files come first."
        />
      )}
    </Sheet>
  );
}

function Result({ path, summary, stale, snippets }: Found) {
  return (
    <div class="card">
      <div class="row">
        <HistoryLink path={path} />
        {stale && <Badge tone="warn">stale summary</Badge>}
      </div>
      {summary && <Prose text={summary} />}
      {snippets.map(({ line, place, text }) => (
        <div class="found">
          <span class="muted">{printable(place ?? String(line))}</span>
          {printable(text.replaceAll("\t", "  "))}
        </div>
      ))}
    </div>
  );
}
