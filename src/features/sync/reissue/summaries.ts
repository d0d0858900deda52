// The summaries of an archived fork. The last one for each path counts, and none replaces the other side's.
import { join } from "node:path";
import { allFinished, mapInChunks } from "../../../base/collections.js";
import { sha256 } from "../../../base/hash.js";
import { shortId } from "../../../base/ids.js";
import { listSome } from "../../../base/text.js";
import type { Summary } from "../../../format/types.js";
import { entryAt } from "../../../git/tree-walk.js";
import * as hints from "../../../hints/index.js";
import { replaceFile } from "../../../system/files.js";
import { entriesFor, leave, type Requeue } from "./work.js";

const LEFT = {
  contested: (paths: string) =>
    `the other side described ${paths} too; this puts the local summaries in their place`,
  absent: (paths: string) => `the trusted commit lacks ${paths}; apply the pending changesets first`,
};

export async function reissueSummaries(work: Requeue): Promise<void> {
  const { ledger, submit, report } = work;
  const entries = entriesFor(work, "summaries");
  const latest = new Map(
    entries.flatMap(({ operation }) => operation.summaries.map((one) => [one.path, one])),
  );
  await allFinished(
    entries.map(async ({ head, operation }) => {
      const current = operation.summaries.filter((summary) => latest.get(summary.path) === summary);
      const fates = await mapInChunks(current, ({ path }) => fateOf(work, path));
      const having = (fate: Fate): Summary[] => current.filter((_, index) => fates[index] === fate);
      if (fates.includes("due")) await submit("summary", { summaries: having("due"), replace: true });
      report.summaries += having("due").length + having("present").length;
      for (const fate of ["contested", "absent"] as const) {
        const left = having(fate);
        if (left.length === 0) continue;
        const file = join(ledger.repo.localDirectory, "requeued", `${shortId(head.hash)}-${fate}.jsonl`);
        replaceFile(file, left.map((summary) => `${JSON.stringify(summary)}\n`).join(""), { durable: true });
        const command = hints.importSummariesCommand(work.ledger.repo.top, file);
        leave(work, head, LEFT[fate](listSome(left.map(({ path }) => path))), command);
      }
    }),
  );
}

type Fate = "due" | "present" | keyof typeof LEFT;

async function fateOf({ ledger, common, taken, archived }: Requeue, path: string): Promise<Fate> {
  const { objects } = ledger.repo;
  const [base, theirs, ours] = await Promise.all(
    [common, taken, archived].map(({ state }) => state.blobOf("summaries", sha256(path))),
  );
  if (theirs === ours || ours === base) return "present";
  if (theirs !== base) return "contested";
  const tree = await objects.treeOf(taken.head.entry.trustedCommit);
  return theirs || (await entryAt(objects, tree, path)) ? "due" : "absent";
}
