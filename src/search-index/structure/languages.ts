import { extensionOf } from "../../base/paths.js";

const EXTENSIONS = {
  markdown: ["md", "markdown", "mdx"],
  typescript: ["ts", "mts", "cts"],
  tsx: ["tsx"],
  javascript: ["js", "mjs", "cjs", "jsx"],
  python: ["py", "pyi"],
  go: ["go"],
  rust: ["rs"],
  java: ["java"],
  // The grammar of C++ also reads C.
  cpp: ["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"],
};

export type Language = keyof typeof EXTENSIONS;
export type CodeLanguage = Exclude<Language, "markdown">;

const BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, extensions]) =>
    extensions.map((extension) => [extension, language as Language] as const),
  ),
);

export const languageOf = (path: string): Language | undefined => BY_EXTENSION.get(extensionOf(path));

export const isProse = (path: string): boolean =>
  languageOf(path) === "markdown" || ["txt", "rst", "adoc", "asciidoc"].includes(extensionOf(path));

/** An import or a link. */
export interface Reference {
  /** As it is written. */
  target: string;
  line: number;
  isWiki?: boolean;
  /** A fallback for a name that may be a module or something in one, as in Python's `from a import b`. */
  otherwise?: string;
}
