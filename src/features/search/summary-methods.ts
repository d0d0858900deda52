import { AwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { printable } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { method } from "../../context/method.js";
import { signedFields, submit } from "../../context/signing.js";
import { repositoryPath } from "../../context/user-paths.js";
import type {
  Entry,
  Summary,
  SummaryInput,
  SummaryReport,
  SummarySetManyOptions,
  SummarySetResult,
} from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { DIRECTORY } from "../../git/tree.js";
import { entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import { readEntry, type Head } from "../../ledger/entry.js";
import { LedgerState } from "../../ledger/state.js";
import { confinement } from "../view/visibility.js";
import { summariesIn, withRepositoryPath } from "./summary-input.js";

async function sign(
  context: Context,
  summaries: SummaryInput[],
  options: Omit<SummarySetManyOptions, "summaries">,
): Promise<SummarySetResult> {
  const outcome = await submit(context, "summary", { summaries, replace: options.replace }, options);
  const changed = outcome.operation?.type === "summary" ? outcome.operation.summaries.length : 0;
  return { changed, ...signedFields(outcome, options) };
}

export const setSummary = method({
  summary: "Describe a file or directory, or many at once",
  options: "SummarySetOptions",
  result: "SummarySetResult",
  access: "signs",
  async run(context, options) {
    return sign(context, await summariesIn(context, options), options);
  },
});

export const setSummaries = method({
  summary: "Describe many files or directories in one entry, so that a query finds them",
  options: "SummarySetManyOptions",
  result: "SummarySetResult",
  access: "signs",
  tool: { name: "summary_set", effect: "destroys" },
  run: async (context, { summaries, ...options }) =>
    sign(
      context,
      summaries.map((input) => withRepositoryPath(context, input)),
      options,
    ),
});

/** `content` is what the path holds, or last held. */
function reportOf(summary: Summary, content: string, status: SummaryReport["status"]): SummaryReport {
  const { path, text, oid, tags, resource = null, metadata = {} } = summary;
  return { path, text, oid, status, tags, resource, metadata, stale: text !== "" && oid !== content };
}

export const getSummary = method({
  summary: "Show the summary of a path",
  options: "SummaryGetOptions",
  result: "SummaryGetResult",
  access: "view",
  tool: { name: "summary_get", effect: "reads", advice: "It says whether the file has changed since." },
  async run(context, options) {
    const { objects } = context.repo;
    const { path } = withRepositoryPath(context, options);
    const [{ head, state }, visible] = await Promise.all([context.ledger.read(), confinement(context)]);
    const { trustedCommit } = head.entry;
    const entry = await entryAt(objects, await objects.treeOf(trustedCommit), path);
    const isShown = !visible || (!!entry && entry.mode !== DIRECTORY && visible(path));
    const summary = isShown && (await state.get("summaries", sha256(path)));
    if (summary) {
      const content = entry?.oid ?? (await lastContent(context, trustedCommit, path));
      const { time, trustedCommit: commit } = await entryThatWrote(context.repo, head, summary);
      return { ...reportOf(summary, content, entry ? "active" : "removed"), writtenAt: time, commit };
    }
    throw new AwbsError(
      "E_NOT_FOUND",
      `"${printable(path)}" ${entry && isShown ? "has no summary" : `is not in the ${visible ? "view" : "trusted commit"}`}.`,
      entry && isShown ? hints.writeSummary(options.path) : hints.listPaths(),
    );
  },
});

/** The entry that gave `summary` its text, perhaps under an earlier name or in an earlier chain. */
async function entryThatWrote(repo: Repository, newest: Head, summary: Summary): Promise<Entry> {
  let { path } = summary;
  let writer: Entry | undefined;
  for await (const { entry, tree } of entriesBackFrom(repo, newest)) {
    // An entry that changed only the tags found the same text there.
    const earlier = writer && (await new LedgerState(repo.objects, tree).get("summaries", sha256(path)));
    if (writer && (earlier?.text !== summary.text || earlier.oid !== summary.oid)) return writer;
    const { operation } = entry;
    if (operation.type === "genesis" && operation.predecessor)
      return entryThatWrote(repo, await readEntry(repo.objects, operation.predecessor.commit), {
        ...summary,
        path,
      });
    if ("carried" in operation) path = operation.carried?.find(({ to }) => to === path)?.from ?? path;
    writer =
      operation.type === "summary" && operation.summaries.some((one) => one.path === path)
        ? entry
        : undefined;
  }
  return newest.entry;
}

async function lastContent({ repo }: Context, commit: string, path: string): Promise<string> {
  const removal = await repo.git.text(["rev-list", "--first-parent", "--max-count=1", commit, "--", path]);
  const [holder] = (await repo.objects.commit(removal)).parents;
  return (await entryAt(repo.objects, await repo.objects.treeOf(holder!), path))!.oid;
}

export const listSummaries = method({
  summary: "List the summaries, by path",
  options: "SummaryListOptions",
  result: "SummaryListResult",
  access: "view",
  tool: { name: "summary_list", effect: "reads" },
  async run(context, { under, ...options }) {
    const { findRecords } = await import("../../search-index/search.js");
    const { records, ...page } = await findRecords(context, {
      ...options,
      status: "all",
      described: true,
      under: under === undefined ? "" : repositoryPath(context, under),
      visible: await confinement(context),
    });
    const summaries = records.map((record) =>
      reportOf(record.summary!, record.oid, record.lastHeldBy ? "removed" : "active"),
    );
    return { summaries, ...page };
  },
});
