// Reissues the work of an archived fork on the chain that was taken in its place. Every step can be repeated.
import { allFinished } from "../../base/collections.js";
import { pendingChangesets, loadChangeset } from "../../changeset/store.js";
import type { RequeueReport } from "../../format/types.js";
import type { RefUpdate } from "../../git/refs.js";
import type { Head } from "../../ledger/entry.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { RequeueStep } from "../../ledger/operation-types.js";
import { PENDING_REFS } from "../../ledger/ref-names.js";
import { lastCommonEntry } from "../../remote/incoming.js";
import { archiveOf, entriesAfter, finishRequeue } from "./fork.js";
import { reissueLandings } from "./reissue/landings.js";
import { leaveKeys, leavePolicy } from "./reissue/rules.js";
import { reissueSummaries } from "./reissue/summaries.js";
import { citeInTasks, closeTasks, reopenTasks } from "./reissue/tasks.js";
import { reissueRejections, reissueRevocations, reissueViews } from "./reissue/views.js";
import type { Requeue, Signing } from "./reissue/work.js";

const STEPS: Record<RequeueStep, (work: Requeue) => Promise<void>> = {
  tasks: reopenTasks,
  summaries: reissueSummaries,
  keys: leaveKeys,
  policy: leavePolicy,
  landings: reissueLandings,
  revocations: reissueRevocations,
  views: reissueViews,
  rejections: reissueRejections,
  citations: citeInTasks,
  closings: closeTasks,
};

/** The steps that build on earlier ones, in order. */
const LATER: RequeueStep[][] = [
  ["landings"],
  ["revocations", "views"],
  ["rejections"],
  ["citations"],
  ["closings"],
];

/** The steps of one round run together, so their requests are signed and pushed together. */
const ROUNDS = [
  (Object.keys(STEPS) as RequeueStep[]).filter((step) => !LATER.flat().includes(step)),
  ...LATER,
];

export async function requeue(ledger: Ledger, fork: Head, signing: Signing): Promise<RequeueReport> {
  const taken = await ledger.read();
  const common = ledger.at((await lastCommonEntry(ledger.repo, fork, taken.head.commit))!);
  const entries = await entriesAfter(ledger, common.head, fork);
  const archive = `${archiveOf(fork)}ledger`;
  const report: RequeueReport = { archive, changesets: [], views: [], tasks: [], summaries: 0, left: [] };
  const work = {
    ...signing,
    ledger,
    common,
    taken,
    archived: ledger.at(fork),
    entries,
    report,
    unfinishedTasks: new Set<string>(),
  };
  for (const round of ROUNDS) await allFinished(round.map((step) => STEPS[step](work)));
  await archiveOrphans(work);
  await finishRequeue(ledger, fork);
  report.left.sort((a, b) => a.sequence - b.sequence);
  return { ...report, views: report.views.sort(), tasks: report.tasks.sort() };
}

/** A pending changeset whose view was not reissued can never land, so it goes to the archive. */
async function archiveOrphans({ ledger, archived }: Requeue): Promise<void> {
  const { repo } = ledger;
  await repo.writeLock.hold(async (session) => {
    const { state } = await ledger.read();
    const moves: RefUpdate[] = [];
    for (const [id, commit] of await pendingChangesets(repo)) {
      if (await state.view((await loadChangeset(repo.objects, id, commit)).manifest.viewId)) continue;
      const ref = archiveOf(archived.head) + id;
      await repo.refs.update(session, [{ ref, from: await repo.refs.read(ref), to: commit }]);
      moves.push({ ref: PENDING_REFS + id, from: commit, to: null });
    }
    await repo.refs.update(session, moves);
  });
}
