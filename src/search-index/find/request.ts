// The terms of a task's text.
import { firstLine } from "../../base/text.js";
import { withoutTrailers } from "../contents/commits.js";
import { hashOf, termsIn, type Term } from "../contents/terms.js";

/** Of each kind. A long issue has said what it is about by then. */
const MOST_TERMS = 150;

const AREA = /^(?:\w+\(([^)]{1,200})\)!?|([^:]{1,40})):/;

export interface WeightedTerm extends Term {
  /** Grows slowly with the number of times that the text says it. */
  weight: number;
  /** Whether it is in the first line, which is the title of an issue. */
  inTitle: boolean;
  /** A name has several parts. A pair is two neighbouring words, which code may write as one name. */
  kind: "word" | "name" | "pair";
}

export interface FindRequest {
  text: string;
  terms: WeightedTerm[];
  /** The words of the area that the title starts with, as in "fix(parser): …" or "net/http: …". */
  area: Term[];
}

const isOneCharacter = (text: string): boolean => !/^\d$/.test(text) && Array.from(text).length === 1;

export function parseRequest(typed: string): FindRequest {
  const text = withoutTrailers(typed.trim())
    .replace(/https?:\/\/[^\s/]+/g, " ")
    .trim();
  const { words, names } = termsIn(text);
  const title = termsIn(firstLine(text));
  const inTitle = new Set([...title.words, ...title.names].map(({ hash }) => hash));
  const pairs = words.slice(1).flatMap((second, at) => {
    const joined = words[at]!.text + second.text;
    if (!/^\w+$/.test(joined)) return [];
    if (at + 1 < title.words.length) inTitle.add(hashOf(joined));
    return { hash: hashOf(joined), text: joined };
  });
  const terms = new Map<number, WeightedTerm & { count: number }>();
  for (const [kind, list] of [
    ["word", words],
    ["name", names],
    ["pair", pairs],
  ] as const) {
    const most = terms.size + (kind === "pair" ? MOST_TERMS / 3 : MOST_TERMS);
    for (const term of list) {
      const known = terms.get(term.hash);
      if (known?.kind === kind) known.count++;
      if (known || terms.size >= most) continue;
      terms.set(term.hash, { ...term, kind, inTitle: inTitle.has(term.hash), count: 1, weight: 0 });
    }
  }
  // In a script without spaces, a single character says much less than a pair of them.
  for (const term of terms.values())
    term.weight = (1 + Math.log(term.count)) * (isOneCharacter(term.text) ? 0.3 : 1);
  const area = termsIn(AREA.exec(firstLine(text))?.slice(1).join("").toLowerCase() ?? "").words;
  return { text, terms: [...terms.values()], area };
}
