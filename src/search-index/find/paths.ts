// What the text of a task says of a path itself.
import { nameOf } from "../../base/paths.js";
import { firstLine } from "../../base/text.js";
import { termsIn, type Term } from "../contents/terms.js";
import type { FindRequest } from "./request.js";

/** Files that change beside the work and share its words, but are seldom what a task is about. */
const TEST = /(?:^|[/._-])(?:tests?|specs?|testdata|fixtures?|snapshots?)(?:$|[/._-])|[a-z]Tests?\.\w+$/;
const RECORD =
  /(?:^|\/)(?:change(?:s|log)|news|release[_-]?notes)(?:\.(?:md|rst|txt|adoc))?$|[.-]lock(?:\.\w+)?$|\.sum$/i;
const MANIFEST =
  /(?:^|\/)(?:package\.json|Cargo\.toml|pyproject\.toml|setup\.(?:py|cfg)|go\.mod|pom\.xml|requirements[^/]*\.txt)$/;

/** The area that a title starts with, as in "fix(parser): …" or "net/http: …". */
const AREA = /^(?:\w+\(([^)]{1,200})\)!?|([^:]{1,40})):/;

const withoutExtension = (path: string): string => path.replace(/(?<=[^/])\.[^./]*$/, "");
const squeezed = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, "");

const shareOf = (words: readonly Term[], passes: (word: Term) => boolean): number =>
  words.filter(passes).length / (words.length || 1);

/** Paths shorten words, so "config" is akin to "configuration". */
function areAkin(one: Term, other: Term): boolean {
  const [left, right] = [one.text.toLowerCase(), other.text.toLowerCase()];
  const isShortened = left.startsWith(right) || right.startsWith(left);
  return one.hash === other.hash || (isShortened && Math.min(left.length, right.length) >= 3);
}

export function pathEvidence({ text, terms }: FindRequest) {
  const said = new Set(terms.map(({ hash }) => hash));
  const title = firstLine(text).toLowerCase();
  const squeezedTitle = squeezed(title);
  const area = termsIn(AREA.exec(title)?.slice(1).join("") ?? "").words;
  const mentioned = Array.from(
    text.matchAll(/[^\s"'`()<>[\]{}:,;*\\\u3000-\u303f\uff0c-\uff1f]+/g),
    ([word]) => word.replace(/[.!?]+$/, ""),
  );
  const mentionedNames = new Set(mentioned.map(nameOf));
  const isAboutTests = /\btests?\b/.test(title);
  return (path: string) => {
    const stem = nameOf(withoutExtension(path));
    const letters = squeezed(stem);
    const words = area.length > 0 ? termsIn(withoutExtension(path)).words : [];
    const isNamed = mentionedNames.has(nameOf(path));
    const isSame = (word: string): boolean =>
      word.includes("/") && (`/${path}`.endsWith(`/${word}`) || word.endsWith(`/${path}`));
    return {
      stemSaid: shareOf(termsIn(stem).words, ({ hash }) => said.has(hash)) ** 2,
      // However the title spells it: "file uploads" names fileuploads.md. The longer the name, the less it is chance.
      stemInTitle:
        letters.length > 3 && squeezedTitle.includes(letters) ? Math.min(1, letters.length / 10) : 0,
      areaInPath: shareOf(area, (one) => words.some((other) => areAkin(one, other))),
      mentioned: isNamed ? (mentioned.some(isSame) ? 1.25 : 1) : 0,
      isTest: TEST.test(path) && !isNamed ? (isAboutTests ? 0.5 : 1) : 0,
      isBookkeeping: +(!isNamed && (RECORD.test(path) || MANIFEST.test(path))),
    };
  };
}
