import type { MarkdownIt, Token } from "markdown-it";
import type { OutlineEntry } from "../../format/types.js";
import type { Reference } from "./languages.js";

/** It would be read as a rule and a heading. */
const FRONT_MATTER = /^---\r?\n(?:[^\n]*\n){0,500}?(?:---|\.\.\.)(?=\r?\n|$)/;
const WIKI_LINK = /\[\[([^[\]|#\n]+)[^[\]\n]*\]\]/g;
const HTML_LINK = /<(?:a|img)\s[^<>]*?\b(?:href|src)=["']([^"'<>]+)/g;

let parser: MarkdownIt | undefined;

async function tokensOf(text: string): Promise<Token[]> {
  parser ??= new (await import("markdown-it")).default({ html: true });
  return parser.parse(
    text.replace(FRONT_MATTER, (matter) => matter.replace(/[^\n]/g, "")),
    {},
  );
}

export async function headingsIn(text: string): Promise<Omit<OutlineEntry, "endLine">[]> {
  return (await tokensOf(text)).flatMap(({ type, tag, map, level }, at, tokens) => {
    if (type !== "heading_open" || level > 0) return [];
    const words = tokens[at + 1]!.children!.filter((child) => child.type !== "html_inline");
    const name = words
      .map((child) => (child.type === "softbreak" ? " " : child.content))
      .join("")
      .trim();
    return { name, kind: "heading", level: Number(tag[1]), startLine: map![0] + 1 };
  });
}

/** Links, images and wiki links, but none in code. */
export async function linksIn(text: string): Promise<Reference[]> {
  const references: Reference[] = [];
  let line = 1;
  const addMatches = (content: string, pattern: RegExp, isWiki: boolean): void => {
    for (const [, target] of content.matchAll(pattern))
      references.push({ target: target!.trim(), line, isWiki });
  };
  for (const block of await tokensOf(text)) {
    line = block.map ? block.map[0] + 1 : line;
    for (const token of block.children ?? [block]) {
      const target = token.attrGet("href") ?? token.attrGet("src");
      if (target) references.push({ target: parser!.normalizeLinkText(String(target)), line });
      else if (token.type === "text") addMatches(token.content, WIKI_LINK, true);
      else if (token.type.startsWith("html_")) addMatches(token.content, HTML_LINK, false);
      else if (token.type.endsWith("break")) line++;
    }
  }
  return references;
}
