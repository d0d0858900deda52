// What a file says that it imports or links to. Code is scanned rather than parsed, since finding what points at one
// file can mean reading thousands. Comments and strings are matched too, so that nothing in them counts.
import type { CodeLanguage, Language, Reference } from "../structure/languages.js";
import { linksIn } from "../structure/markdown.js";

const COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|$(?!\s|.))`;
const QUOTED = String.raw`"(?:[^"\\\n]|\\[^])*"?`;
const SINGLE_QUOTED = String.raw`'(?:[^'\\\n]|\\.)*'?`;
const CHARACTER = String.raw`'(?:[^'\\\n]|\\.)'`;
const BACKTICKED = "`(?:[^`\\\\]|\\\\[^])*`?";

interface Scanner {
  /** It captures one group. */
  form: string;
  skipped: string[];
  targets?(statement: string): Omit<Reference, "line">[];
}

const withoutAliases = (list: string): string[] =>
  list
    .replace(/#.*|[()\\]/g, "")
    .split(",")
    .flatMap((name) => name.trim().split(/\s/, 1)[0] || []);

/** Writes out the braces of a `use` in Rust. */
function usedPaths(tree: string): string[] {
  const [paths, prefixes] = [[] as string[], [""]];
  const plain = tree.replace(/\/\/.*|\sas\s+\w+/g, "").replace(/\s/g, "");
  for (const [, path, end] of plain.matchAll(/([^{},]*)([{},]|$)/g)) {
    if (end === "{") prefixes.push(prefixes.at(-1)! + path!);
    else if (path) paths.push(((prefixes.at(-1) ?? "") + path).replace(/::(self|\*)$/, ""));
    if (end === "}") prefixes.pop();
  }
  return paths;
}

const SCRIPT: Scanner = {
  form: String.raw`(?<![\w$.])(?:from\s*|import\s*\(?\s*|require\s*\(\s*)["']([^"'\n]+)["']`,
  skipped: [COMMENT, QUOTED, SINGLE_QUOTED, BACKTICKED, String.raw`(?<=[(=,:] ?)/(?:[^/\\\n]|\\.)+/`],
};

const SCANNERS: Record<CodeLanguage, Scanner> = {
  typescript: SCRIPT,
  tsx: SCRIPT,
  javascript: SCRIPT,
  python: {
    form: String.raw`^[ \t]*((?:from +[\w.]+ +)?import +(?:\([^()]*\)|(?:[^\n#;\\]|\\\r?\n)*))`,
    skipped: ["#.*", String.raw`"""[^]*?"""|'''[^]*?'''`, QUOTED, SINGLE_QUOTED],
    targets(statement) {
      const [, from, names] = /^(?:from +(\S+) +)?import +(.*)/s.exec(statement)!;
      return withoutAliases(names!).map((name) =>
        from
          ? { target: `${from}${from.endsWith(".") ? "" : "."}${name}`, otherwise: from }
          : { target: name },
      );
    },
  },
  go: {
    form: String.raw`^import\s*(\([^()]*\)|[\w. ]*"[^"\n]*")`,
    skipped: [COMMENT, QUOTED, CHARACTER, "`[^`]*`"],
    targets: (statement) =>
      Array.from(statement.matchAll(/\/\/.*|"([^"\n]+)"/g)).flatMap(([, target]) =>
        target ? { target } : [],
      ),
  },
  rust: {
    form: String.raw`\b(mod +\w+ *;|use +[\w:{][^;"]{0,5000};)`,
    skipped: [COMMENT, String.raw`r#+"[^]*?"#+`, String.raw`"(?:[^"\\]|\\[^])*"?`, CHARACTER],
    targets: (statement) =>
      statement.startsWith("mod")
        ? [{ target: `mod ${statement.slice(3, -1).trim()}` }]
        : usedPaths(statement.slice(3, -1)).map((target) => ({ target })),
  },
  java: {
    form: String.raw`^[ \t]*import +(?:static +)?([\w.*]+) *;`,
    skipped: [COMMENT, String.raw`"""[^]*?"""`, QUOTED, CHARACTER],
  },
  cpp: {
    form: String.raw`^[ \t]*#[ \t]*include[ \t]*("[^"\n]+"|<[^>\n]+>)`,
    skipped: [COMMENT, QUOTED, CHARACTER],
  },
};

export async function referencesIn(language: Language, text: string): Promise<Reference[]> {
  if (language === "markdown") return linksIn(text);
  const { form, skipped, targets = (target: string) => [{ target }] } = SCANNERS[language];
  const references: Reference[] = [];
  let [line, counted] = [1, 0];
  for (const { 1: statement, index } of text.matchAll(new RegExp([form, ...skipped].join("|"), "gm"))) {
    if (statement === undefined) continue;
    for (; counted < index; counted++) if (text[counted] === "\n") line++;
    for (const target of targets(statement)) references.push({ ...target, line });
  }
  return references;
}
