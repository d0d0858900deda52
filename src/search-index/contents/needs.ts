// What a line must hold in order to match a POSIX extended regular expression. Where in doubt, it needs nothing.
import { AwbsError } from "../../base/errors.js";
import { limitError } from "../../base/limits.js";

/** A string in any letter case, all of several needs, or one of them. */
export type Need = string | { all: Need[] } | { any: Need[] };

/** The C library writes out each counted repetition, so nested counts multiply its memory. */
const MOST_EXPANDED = 10_000;

const BRACKETS = /^\[\^?\]?(?:\[:.*?:\]|\[\..*?\.\]|\[=.*?=\]|[^\]])*\]/;
const REPEAT = /^(?:[*+?]|\{(\d*)(,?)(\d*)\})/;

interface Parsed {
  need: Need;
  /** The number of atoms once repetitions are written out. */
  size: number;
}

class Parser {
  constructor(private rest: string) {}

  alternatives(depth: number): Parsed {
    const branches = [this.sequence(depth)];
    while (this.take(/^\|/)) branches.push(this.sequence(depth));
    const size = branches.reduce((sum, branch) => sum + branch.size, 0);
    return { need: { any: branches.map(({ need }) => need) }, size };
  }

  private sequence(depth: number): Parsed {
    const all: Need[] = [];
    let [literal, total] = ["", 0];
    while (this.rest && !this.rest.startsWith("|") && !(depth > 0 && this.rest.startsWith(")"))) {
      let { need, size } = this.atom(depth);
      let isRepeated = false;
      for (let repeat; (repeat = this.take(REPEAT));) {
        const [sign, least, , most] = repeat;
        isRepeated = true;
        if (sign !== "+" && !Number(least)) need = { all: [] };
        size *= sign === "+" ? 2 : Math.max(1, Number(least || 0), Number(most || 0));
      }
      if ((total += size) > MOST_EXPANDED)
        throw limitError(
          "The length of the expression with its repetitions written out",
          MOST_EXPANDED,
          "Use smaller counts, or * and +.",
        );
      if (typeof need === "string") literal += need;
      if (typeof need === "string" && !isRepeated) continue;
      all.push(literal, need);
      literal = "";
    }
    return { need: { all: [...all, literal] }, size: total };
  }

  private atom(depth: number): Parsed {
    if (this.take(/^\(/)) {
      if (depth === 100) throw limitError("The depth of the expression's parentheses", depth, "Simplify it.");
      const group = this.alternatives(depth + 1);
      this.take(/^\)/);
      return group;
    }
    // POSIX reads \d as the letter d, which would give wrong matches and no error.
    if (this.take(/^\\d/i))
      throw new AwbsError("E_USAGE", "A POSIX expression has no \\d or \\D.", "Write [0-9] or [^0-9].");
    if (this.take(/^\\[1-9]/))
      throw new AwbsError(
        "E_USAGE",
        "A back-reference can take for ever to match.",
        "Write the expression without it.",
      );
    if (this.take(BRACKETS) || this.take(/^(?:\\[\w<>`']|[.^$*+?]|\{[\d,]*\}?)/))
      return { need: { all: [] }, size: 1 };
    return { need: this.take(/^\\?(.)/su)![1]!, size: 1 };
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    const found = pattern.exec(this.rest);
    if (found) this.rest = this.rest.slice(found[0].length);
    return found;
  }
}

/** It also refuses the expressions whose cost has no bound. */
export const needOfRegex = (expression: string): Need => new Parser(expression).alternatives(0).need;
