// A changeset holds each file as the filter of its path made it at collection. Where another filter governs the place
// at which it lands, that content is wrong there: a secret in plain text under git-crypt, or a Git LFS pointer as text.
import { isDeepStrictEqual } from "node:util";
import { NothingLanded } from "../base/errors.js";
import { listSome, printable } from "../base/text.js";
import { attributesOf, ruleFilesAbove } from "../git/convert.js";
import type { Objects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { ATTRIBUTES_FILE, isRegular } from "../git/tree.js";
import * as hints from "../hints/index.js";
import { type Landed } from "../rules/landing.js";

const named = (filter: string | undefined): string =>
  filter ? `the filter ${printable(filter)}` : "no filter";

/** `collected` is the tree of the changeset. */
export async function requireSameFilters(
  repo: Repository,
  objects: Objects,
  collected: string,
  { tree, changes }: Landed,
): Promise<void> {
  const files = changes.filter(({ after }) => after && isRegular(after));
  const sources = files.map(({ source, path }) => source ?? path);
  const paths = files.map(({ path }) => path);
  const [rulesThen, rulesNow] = await Promise.all([
    ruleFilesAbove(objects, collected, ATTRIBUTES_FILE, sources),
    ruleFilesAbove(objects, tree, ATTRIBUTES_FILE, paths),
  ]);
  if (isDeepStrictEqual([sources, rulesThen], [paths, rulesNow])) return;
  const [then, now] = await Promise.all([
    attributesOf(repo, undefined, sources, { known: rulesThen, names: ["filter"] }),
    attributesOf(repo, undefined, paths, { known: rulesNow, names: ["filter"] }),
  ]);
  const filterIn = (rules: typeof then, path: string): string | undefined =>
    rules.get(path)?.filter?.replace(/^(un)?set$/, "") || undefined;
  const wrong = files.filter(({ source, path }) => filterIn(then, source ?? path) !== filterIn(now, path));
  if (wrong.length === 0) return;

  const { source, path } = wrong[0]!;
  if (source !== undefined) {
    throw new NothingLanded(
      "E_USAGE",
      `--map cannot land ${printable(source)}, which has ${named(filterIn(then, source))}, at ${printable(path)}, which has ${named(filterIn(now, path))}.`,
      "Map it to another path, or give both paths the same filter in `.gitattributes` and make a new view.",
    );
  }
  throw new NothingLanded(
    "E_CONFLICT",
    `Since the view was made, \`.gitattributes\` has changed the filter of ${listSome(wrong.map((file) => file.path))}.`,
    hints.refreshAndApply(),
    { conflicts: wrong.map((file) => ({ path: file.path })) },
  );
}
