// Reissues the work of an archived fork on the chain that was taken in its place. Every step can be repeated.
import { lastCommonEntry } from "../authority/incoming.js";
import type { OperationName, ParamsOf } from "../authority/operations/index.js";
import { allFinished, mapInChunks } from "../base/collections.js";
import { sha256 } from "../base/hash.js";
import { buildChangeset } from "../changeset/collect.js";
import { REQUEUED_LABEL } from "../changeset/landing.js";
import { pendingChangesets, readChangeset, saveChangeset } from "../changeset/store.js";
import type { Contract, RequeueReport } from "../format/types.js";
import type { RefUpdate } from "../git/refs.js";
import { asFile, sameEntry } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import { isLanding, type Head } from "../ledger/entry.js";
import type { Ledger, Snapshot } from "../ledger/ledger.js";
import { PENDING_REFS } from "../ledger/ref-names.js";
import { requireView } from "../ledger/views.js";
import { archiveOf, entriesAfter, finishRequeue } from "./fork.js";
import { bundleLandings, type Bundle } from "./lost-work.js";

/** A longer scope would only bloat the contract: the changeset is fixed, and `file` isolation guards its paths. */
const MOST_SCOPE_PATHS = 1000;
const MOST_MESSAGE_LENGTH = 200_000;

export interface Signing {
  submit<N extends OperationName>(name: N, params: ParamsOf<N>): Promise<unknown>;
  now(): string;
}

interface Requeue extends Signing {
  ledger: Ledger;
  /** The chain that was taken, before anything is reissued on it. */
  taken: Snapshot;
  archived: Snapshot;
  report: RequeueReport;
}

export async function requeue(ledger: Ledger, fork: Head, signing: Signing): Promise<RequeueReport> {
  const taken = await ledger.read();
  const common = (await lastCommonEntry(ledger.repo, fork, taken.head.commit))!;
  const entries = await entriesAfter(ledger, common, fork);
  const report: RequeueReport = { archive: `${archiveOf(fork)}ledger`, changesets: [], views: [], left: [] };
  const work = { ...signing, ledger, taken, archived: ledger.at(fork), report };
  // Requests that are made together are signed and pushed together.
  await allFinished(entries.map((head) => reissueEntry(work, head)));
  const changesets = await allFinished(
    bundleLandings(entries).map((bundle) => reissueLandings(work, common.entry.trustedCommit, bundle)),
  );
  await archiveOrphans(work);
  await finishRequeue(ledger, fork);
  report.left.sort((a, b) => a.sequence - b.sequence);
  return { ...report, changesets: changesets.flat(), views: report.views.sort() };
}

async function reissueEntry(work: Requeue, { entry }: Head): Promise<void> {
  const { taken, archived, report } = work;
  const { operation, sequence, type } = entry;
  const leave = (reason: string): void => void report.left.push({ sequence, type, reason });
  if (isLanding(operation)) return;
  if (operation.type === "view-revoke") {
    const { viewId, reason } = operation;
    if (await taken.state.blobOf("open-views", viewId)) await work.submit("view-revoke", { viewId, reason });
  } else if ("contract" in operation) {
    const { contract } = operation;
    if (!(await archived.state.blobOf("open-views", contract.viewId))) return;
    const problem = await reopen(work, contract);
    if (problem) leave(`${problem}; its workspace is untouched, so copy the work to a new view`);
    else report.views.push(contract.viewId);
  } else leave("run its command again if it is still wanted");
}

/** The view keeps its id and base, so its workspace and its pending changesets stay good. Returns why it cannot. */
async function reopen(
  { taken: { state }, submit, now }: Requeue,
  contract: Contract,
): Promise<string | void> {
  const { viewId, baseCommit, scope, mode, isolation, label, maxFiles, maxBytes, expiresAt } = contract;
  if (await state.view(viewId)) return;
  const ttlMs = expiresAt === undefined ? undefined : Date.parse(expiresAt) - Date.parse(now());
  if (ttlMs !== undefined && ttlMs <= 0) return "the view has expired";
  if (!(await state.hasTrusted(baseCommit))) return "the view starts from work that is pending again";
  if ((scope.policyHidden ?? []).join("\n") !== (await state.file("policy")).hidden.join("\n"))
    return "the policy now hides other files";
  await submit("view-create", {
    viewId,
    baseCommit,
    scope,
    mode,
    isolation,
    label,
    maxFiles,
    maxBytes,
    ttlMs,
  });
}

/** The changeset starts where the chains parted, so that apply finds what the remote changed in its paths. */
async function reissueLandings(
  work: Requeue,
  baseCommit: string,
  bundle: Bundle,
): Promise<RequeueReport["changesets"]> {
  const { ledger, taken, submit, now } = work;
  const { repo } = ledger;
  const { landings, edits } = bundle;
  if (await isNeedless(work, baseCommit, bundle)) return [];
  const entries = landings.map(({ head }) => head.entry.sequence);
  const viewId = sha256(landings.at(-1)!.head.hash).replace(
    /(.{8})(.{4})(.{4})(.{4})(.{12}).*/,
    "$1-$2-$3-$4-$5",
  );
  if (!(await taken.state.view(viewId))) {
    const write = edits.length > MOST_SCOPE_PATHS ? ["."] : edits.map(({ path }) => path);
    const policyHidden = (await taken.state.file("policy")).hidden;
    const scope = { read: [], write, readGlob: [], writeGlob: [], hide: [], policyHidden };
    await submit("view-create", {
      viewId,
      baseCommit,
      scope,
      mode: "strict",
      isolation: "file",
      label: REQUEUED_LABEL,
    });
  }
  const snapshot = await ledger.read();
  const view = await requireView(snapshot.state, viewId);
  if (view.state !== "open") return [];
  const commits = await mapInChunks(landings, ({ head }) => repo.objects.commit(head.entry.trustedCommit));
  const text = commits.map(({ message }) => message).join("\n");
  const batch = repo.objects.batch();
  const changeset = await buildChangeset(batch, snapshot, {
    contract: view.contract,
    edits,
    violations: [],
    passedOver: [],
    time: now(),
    describe: async () => ({ message: text.slice(0, MOST_MESSAGE_LENGTH) }),
  });
  const { changesetId, status, message } = changeset.manifest;
  if (await snapshot.state.blobOf("changesets", changesetId)) return [];
  await saveChangeset(repo, batch, changeset);
  return [{ changesetId, status, message, entries }];
}

/** Whether the landings undo each other, or the chain that was taken has them already. */
async function isNeedless(
  { ledger, taken }: Requeue,
  base: string,
  { landings, edits }: Bundle,
): Promise<boolean> {
  const { objects } = ledger.repo;
  const settled = await mapInChunks(landings, ({ operation }) =>
    taken.state.get("changesets", operation.changesetId),
  );
  if (settled.every((changeset) => changeset?.state === "applied")) return true;
  for (const commit of [base, taken.head.entry.trustedCommit]) {
    const tree = await objects.treeOf(commit);
    const present = await mapInChunks(edits, async ({ path, after }) =>
      sameEntry(asFile(await entryAt(objects, tree, path)) ?? undefined, after ?? undefined),
    );
    if (present.every(Boolean)) return true;
  }
  return false;
}

/** A pending changeset whose view was not reissued can never land, so it goes to the archive. */
async function archiveOrphans({ ledger, archived }: Requeue): Promise<void> {
  const { repo } = ledger;
  await repo.writeLock.hold(async (session) => {
    const { state } = await ledger.read();
    const moves: RefUpdate[] = [];
    for (const [id, commit] of await pendingChangesets(repo)) {
      if (await state.view((await readChangeset(repo.objects, id, commit)).manifest.viewId)) continue;
      const ref = archiveOf(archived.head) + id;
      await repo.refs.update(session, [{ ref, from: await repo.refs.read(ref), to: commit }]);
      moves.push({ ref: PENDING_REFS + id, from: commit, to: null });
    }
    await repo.refs.update(session, moves);
  });
}
