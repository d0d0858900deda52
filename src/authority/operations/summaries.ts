import { mapInChunks } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { canonicalJson, sha256 } from "../../base/hash.js";
import { byPath, pathProblem } from "../../base/paths.js";
import { listSome, printable, tidyMessage } from "../../base/text.js";
import type { Summary, SummaryInput } from "../../format/types.js";
import { entryAt } from "../../git/tree-walk.js";
import * as hints from "../../hints/index.js";
import { defineOperation } from "../plan.js";

const tidyLabel = (label: string): string => label.toWellFormed().trim();

function merged(input: SummaryInput, earlier: Summary | undefined, trustedOid: string): Summary {
  const {
    path,
    text,
    tags = earlier?.tags ?? [],
    resource = earlier?.resource,
    metadata = earlier?.metadata,
  } = input;
  return {
    path,
    // A summary whose text is not given again stays tied to the content that it described.
    oid: input.oid ?? (text === undefined && earlier?.text ? earlier.oid : trustedOid),
    text: tidyMessage(text ?? earlier?.text ?? "")
      .split("\n")
      .map((line) => line.trimEnd())
      .join("\n"),
    tags: [...new Set(tags.map(tidyLabel).filter(Boolean))],
    ...(resource?.trim() && { resource: tidyLabel(resource) }),
    ...(metadata && Object.keys(metadata).length > 0 && { metadata }),
  };
}

function checkPaths(sorted: readonly SummaryInput[]): void {
  for (const [index, { path }] of sorted.entries()) {
    const problem = pathProblem(path) ?? (path === sorted[index + 1]?.path && "it is given twice");
    if (problem) {
      throw new AwbsError(
        "E_USAGE",
        `"${printable(path)}" cannot be described: ${problem}.`,
        "Name each file or directory of the trusted commit at most once.",
      );
    }
  }
}

const summary = defineOperation({
  schema: "SummaryRequest",
  async plan({ batch, state, trusted }, { summaries: given, replace }) {
    const inputs = given.toSorted(byPath);
    checkPaths(inputs);
    const tree = await batch.treeOf(trusted);
    const [summaries, unknown] = [[] as Summary[], [] as string[]];
    await mapInChunks(inputs, async (input) => {
      const earlier = await state.get("summaries", sha256(input.path));
      // The summary of a removed path can still be corrected.
      const oid = (await entryAt(batch, tree, input.path))?.oid ?? earlier?.oid;
      if (!oid) return unknown.push(input.path);
      const next = merged(input, replace ? undefined : earlier, oid);
      return (earlier && canonicalJson(next) === canonicalJson(earlier)) || summaries.push(next);
    });
    if (unknown.length > 0) {
      throw new AwbsError(
        "E_NOT_FOUND",
        `The trusted commit does not hold ${listSome(unknown.sort())}. No summary was set.`,
        hints.describeOnlyLanded(),
        { paths: unknown.slice(0, 1000) },
      );
    }
    return summaries.length > 0 ? { operation: { type: "summary", summaries: summaries.sort(byPath) } } : {};
  },
});

export const operations = { summary };
