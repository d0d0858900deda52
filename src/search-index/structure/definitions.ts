// The definitions in a file of code, from its tree-sitter grammar.
import { createRequire } from "node:module";
import type { Node, Parser } from "@vscode/tree-sitter-wasm";
import { getOrCreate } from "../../base/collections.js";
import { limitError } from "../../base/limits.js";
import type { OutlineEntry } from "../../format/types.js";
import type { CodeLanguage } from "./languages.js";

const MOST_SECONDS = 10;

/** For each kind of definition, the types of node that the grammars give it. */
const NODE_TYPES = {
  function:
    "function_declaration generator_function_declaration function_definition function_item function_signature_item",
  method: "method_definition method_declaration method_signature abstract_method_signature method_elem",
  constructor: "constructor_declaration",
  class: "class_declaration abstract_class_declaration class_definition class_specifier record_declaration",
  interface: "interface_declaration annotation_type_declaration",
  trait: "trait_item",
  struct: "struct_item union_item struct_specifier union_specifier",
  enum: "enum_declaration enum_item enum_specifier",
  type: "type_alias_declaration type_item type_spec type_alias type_definition alias_declaration",
  impl: "impl_item",
  module: "internal_module mod_item namespace_definition",
  macro: "macro_definition preproc_def preproc_function_def",
  variable: "variable_declarator const_item static_item const_spec var_spec assignment",
  field: "public_field_definition field_definition pair assignment_expression",
  prototype: "declaration field_declaration",
};

const KINDS = new Map(
  Object.entries(NODE_TYPES).flatMap(([kind, types]) =>
    types.split(" ").map((type) => [type, kind] as const),
  ),
);

/** Nodes that belong to the definition within them, such as `export` and decorators. */
const WRAPPERS = /^(export_statement|decorated_definition|template_declaration|ambient_declaration)$/;
const FUNCTION_VALUES = /^(arrow_function|function_expression|generator_function)$/;
/** What is defined in one of these is local. */
const BODIES =
  /^(arrow_function|function_expression|generator_function|func_literal|lambda_expression|compound_statement)$/;

const parsers = new Map<CodeLanguage, Promise<Parser>>();
let runtime: Promise<typeof import("@vscode/tree-sitter-wasm")> | undefined;

async function loadParser(language: CodeLanguage): Promise<Parser> {
  const require = createRequire(import.meta.url);
  const treeSitter = await (runtime ??= (async () => {
    const loaded = require("@vscode/tree-sitter-wasm") as typeof import("@vscode/tree-sitter-wasm");
    await loaded.Parser.init();
    return loaded;
  })());
  const grammar = require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${language}.wasm`);
  return new treeSitter.Parser().setLanguage(await treeSitter.Language.load(grammar));
}

export async function definitionsIn(language: CodeLanguage, text: string): Promise<OutlineEntry[]> {
  const parser = await getOrCreate(parsers, language, () => loadParser(language));
  const deadline = performance.now() + MOST_SECONDS * 1000;
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  if (!tree) {
    parser.reset();
    throw limitError(
      "The time in seconds for parsing the file",
      MOST_SECONDS,
      "Search it, or read it by lines.",
    );
  }
  try {
    return entriesUnder(tree.rootNode);
  } finally {
    tree.delete();
  }
}

function entriesUnder(root: Node): OutlineEntry[] {
  const entries: OutlineEntry[] = [];
  // A stack, since generated code can nest deeper than calls can.
  const waiting: [Node, OutlineEntry | undefined][] = [[root, undefined]];
  for (let next; (next = waiting.pop());) {
    const [node, above] = next;
    const entry = entryOf(node, above);
    if (entry) entries.push(entry);
    const isLeaf = entry
      ? /^(function|method|constructor|macro|prototype)$/.test(entry.kind)
      : BODIES.test(node.type);
    if (!isLeaf) for (const child of node.namedChildren.toReversed()) waiting.push([child!, entry ?? above]);
  }
  return entries;
}

function entryOf(node: Node, above: OutlineEntry | undefined): OutlineEntry | undefined {
  const kind = kindOf(node, above);
  const name = kind && nameOf(node);
  if (!kind || !name) return undefined;
  let whole = node.type === "variable_declarator" ? node.parent! : node;
  while (WRAPPERS.test(whole.parent?.type ?? "")) whole = whole.parent!;
  const { startPosition, endPosition } = whole;
  const owner = /(\w+)(?:\[.*\])?\)$/.exec(node.childForFieldName("receiver")?.text ?? "")?.[1];
  return {
    name,
    kind,
    level: (above?.level ?? 0) + 1,
    startLine: startPosition.row + 1,
    // A directive of the preprocessor takes in its line break.
    endLine: endPosition.row + (endPosition.column === 0 ? 0 : 1),
    ...(owner && { owner }),
  };
}

function kindOf(node: Node, above: OutlineEntry | undefined): string | undefined {
  const kind = KINDS.get(node.type);
  if (!kind) return undefined;
  const value = node.childForFieldName("value") ?? node.childForFieldName("right");
  const isMember = !!above && above.kind !== "module";
  if (kind === "function" || FUNCTION_VALUES.test(value?.type ?? "")) return isMember ? "method" : "function";
  if (kind === "field" || (kind === "variable" && isMember)) return undefined;
  if (kind === "prototype")
    return declarators(node).at(-2)?.type === "function_declarator" ? kind : undefined;
  // Without a body, `struct name` only mentions the type.
  return node.type.endsWith("_specifier") && !node.childForFieldName("body") ? undefined : kind;
}

/** In C, a name lies at the bottom of its pointers and parameter lists. */
function declarators(node: Node): Node[] {
  const inner =
    node.childForFieldName("declarator") ??
    (/^(reference|parenthesized)_declarator$/.test(node.type) ? node.lastNamedChild : null);
  return inner ? [node, ...declarators(inner)] : [node];
}

function nameOf(node: Node): string | undefined {
  if (node.type === "impl_item") return node.childForFieldName("type")?.text.replace(/<.*/s, "");
  const named = ["name", "property", "key", "left"]
    .map((field) => node.childForFieldName(field))
    .find(Boolean);
  const name = named ?? declarators(node).at(-1)!;
  return name === node || /pattern|subscript|^attribute$/.test(name.type)
    ? undefined
    : name.text.replace(/\s+/g, " ");
}
