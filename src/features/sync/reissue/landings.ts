// The landings of an archived fork become pending changesets.
import { allFinished, mapInChunks } from "../../../base/collections.js";
import { sha256 } from "../../../base/hash.js";
import { buildChangeset } from "../../../changeset/collect.js";
import { saveChangeset } from "../../../changeset/store.js";
import type { RequeueReport } from "../../../format/types.js";
import { asFile, sameEntry } from "../../../git/tree.js";
import { entryAt } from "../../../git/tree-walk.js";
import type { LedgerState } from "../../../ledger/state.js";
import { requireView } from "../../../ledger/views.js";
import { bundleLandings, type Bundle } from "./bundles.js";
import { openStep, type Requeue } from "./work.js";

/** A longer scope would only bloat the contract: the changeset is fixed, and `file` isolation guards its paths. */
const MOST_SCOPE_PATHS = 1000;
const MOST_MESSAGE_LENGTH = 200_000;

export async function reissueLandings(work: Requeue): Promise<void> {
  const { state } = await work.ledger.read();
  const bundles = bundleLandings(work.entries).map((bundle) => reissueBundle(work, state, bundle));
  work.report.changesets = (await allFinished(bundles)).flat();
}

/** The changeset starts where the chains parted, so that apply finds what the remote changed in its paths. */
async function reissueBundle(
  work: Requeue,
  state: LedgerState,
  bundle: Bundle,
): Promise<RequeueReport["changesets"]> {
  const { ledger, common, archived, submit, now } = work;
  const baseCommit = common.head.entry.trustedCommit;
  const { repo } = ledger;
  const { landings, edits } = bundle;
  if (await isNeedless(work, baseCommit, bundle)) return [];
  const entries = landings.map(({ head }) => head.entry.sequence);
  const viewId = sha256(landings.at(-1)!.head.hash).replace(
    /(.{8})(.{4})(.{4})(.{4})(.{12}).*/,
    "$1-$2-$3-$4-$5",
  );
  if (!(await state.view(viewId))) {
    const write = edits.length > MOST_SCOPE_PATHS ? ["."] : edits.map(({ path }) => path);
    const policyHidden = (await state.file("policy")).hidden;
    const scope = { read: [], write, readGlob: [], writeGlob: [], hide: [], policyHidden };
    const last = landings
      .map(({ operation }) => operation)
      .findLast((operation) => operation.type === "apply");
    const task = last && (await openStep(state, (await requireView(archived.state, last.viewId)).contract));
    await submit("view-create", {
      viewId,
      baseCommit,
      scope,
      mode: "strict",
      isolation: "file",
      label: "requeued",
      task,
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
      sameEntry(asFile(await entryAt(objects, tree, path)), after),
    );
    if (present.every(Boolean)) return true;
  }
  return false;
}
