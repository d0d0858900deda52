// What the text of a task says of a path itself.
import { nameOf } from "../../base/paths.js";
import { firstLine } from "../../base/text.js";
import { termsIn, type Term } from "../contents/terms.js";
import { isProse } from "../structure/languages.js";
import type { FindRequest, WeightedTerm } from "./request.js";

const TEST = /(?:^|[/._-])(?:tests?|specs?|testdata|fixtures?|snapshots?)(?:$|[/._-])|[a-z]Tests?\.\w+$/;
const RECORD =
  /(?:^|\/)(?:change(?:s|log)|news|release[_-]?notes)(?:\.(?:md|rst|txt|adoc))?$|[.-]lock(?:\.\w+)?$|\.sum$/i;
const MANIFEST =
  /(?:^|\/)(?:package\.json|Cargo\.toml|pyproject\.toml|setup\.(?:py|cfg)|go\.mod|pom\.xml|requirements[^/]*\.txt)$/;

/** Whether it changes beside the work and shares its words, but is seldom what a task is about. */
export const isAccessory = (path: string): boolean =>
  TEST.test(path) || RECORD.test(path) || MANIFEST.test(path);

const withoutExtension = (path: string): string => path.replace(/(?<=[^/])\.[^./]*$/, "");
const squeezed = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, "");

const meanOf = (words: readonly Term[], valueOf: (word: Term) => number | boolean): number =>
  words.reduce((sum, word) => sum + Number(valueOf(word)), 0) / (words.length || 1);

/** Paths shorten words, so "config" is akin to "configuration". */
function areAkin(one: Term, other: Term): boolean {
  const [left, right] = [one.text.toLowerCase(), other.text.toLowerCase()];
  const isShortened = left.startsWith(right) || right.startsWith(left);
  return one.hash === other.hash || (isShortened && Math.min(left.length, right.length) >= 3);
}

export function pathEvidence(
  { text, terms, area }: FindRequest,
  tellingness: (term: WeightedTerm) => number,
) {
  const said = new Map(terms.map((term) => [term.hash, tellingness(term)]));
  const title = firstLine(text).toLowerCase();
  const squeezedTitle = squeezed(title);
  const mentioned = Array.from(
    text.matchAll(/[^\s"'`()<>[\]{}:,;*\\\u3000-\u303f\uff0c-\uff1f]+/g),
    ([word]) => word.replace(/[.!?]+$/, ""),
  );
  const mentionedNames = new Set(mentioned.map(nameOf));
  const isAboutTests = /\btests?\b/.test(title);
  return (path: string) => {
    const stem = nameOf(withoutExtension(path));
    const letters = squeezed(stem);
    const words = termsIn(withoutExtension(path)).words;
    const isNamed = mentionedNames.has(nameOf(path));
    const isSame = (word: string): boolean =>
      word.includes("/") && (`/${path}`.endsWith(`/${word}`) || word.endsWith(`/${path}`));
    return {
      pathSaid: meanOf(words, ({ hash }) => said.get(hash) ?? 0),
      stemSaid: meanOf(termsIn(stem).words, ({ hash }) => said.has(hash)) ** 2,
      // However the title spells it: "file uploads" names fileuploads.md. The longer the name, the less it is chance.
      stemInTitle:
        letters.length > 3 && squeezedTitle.includes(letters) ? Math.min(1, letters.length / 10) : 0,
      areaInPath: meanOf(area, (one) => words.some((other) => areAkin(one, other))),
      mentioned: isNamed ? (mentioned.some(isSame) ? 1.25 : 1) : 0,
      accessory: isNamed || !isAccessory(path) ? 0 : isAboutTests && TEST.test(path) ? 0.5 : 1,
      prose: Number(isProse(path)),
    };
  };
}
