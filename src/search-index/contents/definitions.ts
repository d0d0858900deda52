// The names that a file defines, judged by the look of its lines. Parsing every file would take many times as long as
// the rest of the index, and a wrong guess costs only a little rank.
import { isProse } from "../structure/languages.js";

const SCANNED_BYTES = 256 * 1024;

const HEADING = /^(?:#{1,6}|={1,6}) +(.{1,200})|^(.{1,200})\r?\n[=~^-]{3,}\r?$/gm;

const KEYWORD = "function\\*?|class|def|fn|func|interface|trait|type|enum|module|mod|namespace|macro_rules!";
const DEFINITION = new RegExp(
  [
    String.raw`[ \t]{0,16}(?:[a-z()]{2,12} ){0,3}(?:${KEYWORD}) (\w+)`,
    String.raw`(?:(?:export|pub|typedef|static) )?(?:const|let|var|struct|union|#define) (\w+)(?! \*?\w+[(;])`,
    // A function in C, or a method in Go, starts at the margin.
    String.raw`(?:\w+ \**|\([^()\n]{1,60}\) ){0,5}(\w+)\(`,
    String.raw`[ \t]{1,8}(?:[\w<>[\]]+ ){0,4}(\w+)\([^;\n]{0,160}\{\r?$`,
  ]
    .map((form) => `^${form}`)
    .join("|"),
  "gm",
);

/** One name or heading on each line. */
export function definedIn(path: string, text: Buffer): Buffer {
  const start = text.toString("latin1", 0, SCANNED_BYTES);
  const pattern = isProse(path) ? HEADING : DEFINITION;
  let names = "";
  for (let found; (found = pattern.exec(start));)
    names += `${found[1] ?? found[2] ?? found[3] ?? found[4]}\n`;
  return Buffer.from(names, "latin1");
}
