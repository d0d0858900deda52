// The names that a file defines, judged by the look of its lines. Parsing every file would take many times as long as
// the rest of the index, and a wrong guess costs only a little rank.
import { isProse } from "../structure/languages.js";

const SCANNED_BYTES = 256 * 1024;

const HEADING = /^(?:#{1,6}|={1,6}) +(.{1,200})|^(.{1,200})\r?\n[=~^-]{3,}\r?$/gm;

const KEYWORD = "function\\*?|class|def|fn|func|interface|trait|type|enum|module|mod|namespace|macro_rules!";
const FORMS = [
  String.raw`(?:[a-z()]{2,12} ){0,3}(?:${KEYWORD}) (\w+)`,
  String.raw`(?<=\n)(?:(?:export|pub|typedef|static) )?(?:const|let|var|struct|union|#define) (\w+)\b(?! \*?\w+[(;])`,
  // A function in C, or a method in Go, starts at the margin.
  String.raw`(?<=\n)(?:\w+ \**|\([^()\n]{1,60}\) ){0,5}(\w+)\(`,
  String.raw`(?:[\w<>[\]]+ ){0,4}(\w+)\([^;\n]{0,160}\{\r?\n`,
];
const DEFINITION = new RegExp(FORMS.join("|"), "y");

const TAB = 9;
const SPACE = 32;
const MOST_INDENT = 8;

/** One name or heading on each line, with a character for each byte. */
export function definedIn(path: string, text: Buffer): string {
  const start = `\n${text.toString("latin1", 0, SCANNED_BYTES)}\n`;
  const names = isProse(path)
    ? Array.from(start.matchAll(HEADING), (found) => found[1] ?? found[2])
    : namesInCode(start);
  return names.join("\n");
}

/** Most lines are ruled out by their ends, which is far quicker than trying the expression on each. */
function namesInCode(text: string): string[] {
  const names: string[] = [];
  for (let start = 1, end; (end = text.indexOf("\n", start)) >= 0; start = end + 1) {
    let at = start;
    for (let code; (code = text.charCodeAt(at)) === SPACE || code === TAB;) at++;
    const last = text[end - (text[end - 1] === "\r" ? 2 : 1)];
    if (at === end || at - start > MOST_INDENT || (at > start && (last === ";" || last === ","))) continue;
    DEFINITION.lastIndex = at;
    const found = DEFINITION.exec(text);
    if (found) names.push((found[1] ?? found[2] ?? found[3] ?? found[4])!);
  }
  return names;
}
