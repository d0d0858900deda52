import { Turns } from "../../base/collections.js";
import { toAwbsError } from "../../base/errors.js";
import { pendingChangesets } from "../../changeset/store.js";
import type { Context } from "../../context/context.js";
import { extras, method } from "../../context/method.js";
import type { ErrorReport, IndexWatchResult, StatusResult } from "../../format/types.js";
import { LEDGER_REF, PENDING_REFS } from "../../ledger/ref-names.js";
import type { Look, Watch } from "../../search-index/watch.js";
import { log } from "../chain/log-methods.js";
import { status } from "./methods.js";

interface LedgerListener {
  onEvent(event: IndexWatchResult): void;
  /** Catch the index up before each event, so that no query has to. */
  warmIndex?: boolean;
}

interface StatusListener {
  /** Gets the status at once, and again whenever it differs. */
  onStatus(status: StatusResult): void;
  /** The watch goes on. */
  onError?(problem: ErrorReport): void;
}

/** Reports a failure once, however long it lasts, and none after closing: the Ctrl-C that closes a watch stops its Git too. */
function reporting(look: () => Promise<void>, onError: (problem: ErrorReport) => void): Look {
  let told: string | undefined;
  return async (isClosed) => {
    try {
      await look();
      told = undefined;
    } catch (thrown) {
      const problem = toAwbsError(thrown).toJSON();
      if (problem.message !== told && !isClosed()) onError(problem);
      told = problem.message;
    }
  };
}

function closingWith({ onClose }: Context, watch: Watch): Watch {
  const close = (): Promise<void> => (onClose.delete(close), watch.close());
  onClose.add(close);
  return { close };
}

/** Reports each new entry once and in order, after verifying it, and each change to the pending changesets. */
export const watchLedger = method({
  summary: "Keep the index warm, and print ledger events as JSON Lines",
  options: "IndexWatchOptions",
  access: "reads",
  extras: extras<LedgerListener>("onEvent", "warmIndex"),
  async run(context, { after }, { onEvent, warmIndex }) {
    const { repo, ledger, home } = context;
    const { watchRefs } = await import("../../search-index/watch.js");
    const index = warmIndex && new (await import("../../search-index/path-index.js")).PathIndex(ledger, home);
    const readPending = async (): Promise<string[]> => [...(await pendingChangesets(repo)).keys()].sort();
    if (index) await index.read(() => undefined);
    const start = await ledger.head();
    let pending = await readPending();
    let seen = { chainId: start.chainId, sequence: Math.min(after ?? Infinity, start.entry.sequence) };
    onEvent({
      event: "ready",
      sequence: start.entry.sequence,
      trustedCommit: start.entry.trustedCommit,
      pending,
    });

    const look = async (): Promise<void> => {
      const { chainId, entry } = await ledger.head();
      const { sequence } = entry;
      const limit = sequence - (chainId === seen.chainId ? seen.sequence : -1);
      const { entries } = limit > 0 ? await log(context, { limit, before: sequence + 1 }) : { entries: [] };
      const warming = index && limit !== 0 ? index.read(() => undefined) : undefined;
      // Events come even when the index cannot be written; that failure is told after them.
      await Promise.allSettled([warming]);
      seen = { chainId, sequence };
      for (const added of entries.reverse()) onEvent({ event: "entry", entry: added });
      const now = await readPending();
      if (now.join() !== pending.join()) onEvent({ event: "changesets", pending: (pending = now) });
      await warming;
    };
    const onError = (problem: ErrorReport): void => onEvent({ event: "error", problem });
    return closingWith(context, await watchRefs(repo, [LEDGER_REF, PENDING_REFS], reporting(look, onError)));
  },
});

/** Follows `status`. Opened from a workspace, that shows each edit and violation as it happens. */
export const watchStatus = method({
  summary: "Follow `status`; in a workspace, that shows each edit and violation as it happens",
  options: "NoneOptions",
  access: "view",
  extras: extras<StatusListener>("onStatus", "onError"),
  async run(context, _options, { onStatus, onError }) {
    const { watchFiles, watchRefs } = await import("../../search-index/watch.js");
    const turns = new Turns();
    let shown: string | undefined;
    const show = async (): Promise<void> => {
      const now = await status(context);
      const text = JSON.stringify(now);
      if (text !== shown) onStatus(now);
      shown = text;
    };
    await show();
    const report = reporting(show, (problem) => onError?.(problem));
    const look: Look = (isClosed) => turns.take(() => report(isClosed));
    const watches = await Promise.all([
      watchRefs(context.repo, [LEDGER_REF, PENDING_REFS, "refs/heads"], look),
      ...(context.workspace ? [watchFiles(context.workspace, look)] : []),
    ]);
    const close = async (): Promise<void> => void (await Promise.all(watches.map((watch) => watch.close())));
    return closingWith(context, { close });
  },
});
