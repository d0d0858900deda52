// Derives the types, the validators and the option tables in src/format/generated from schemas/.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";
import { compile } from "json-schema-to-typescript";

const OUT = "src/format/generated";
const NOTICE = "// Generated from schemas/ by scripts/generate-format.js.\n";

function mapNodes(node, change) {
  if (Array.isArray(node)) return node.map((item) => mapNodes(item, change));
  if (node === null || typeof node !== "object") return node;
  return change(Object.fromEntries(Object.entries(node).map(([key, item]) => [key, mapNodes(item, change)])));
}

/** Every schema under its title, with references rewritten to point into that one table. */
function loadDefinitions() {
  const files = readdirSync("schemas", { recursive: true })
    .filter((file) => file.endsWith(".json"))
    .map((file) => file.replaceAll("\\", "/"))
    .toSorted();
  const schemas = new Map(files.map((file) => [file, JSON.parse(readFileSync(`schemas/${file}`, "utf8"))]));
  const definitions = {};
  const folders = {};
  for (const [file, schema] of schemas) {
    const {
      $defs,
      $schema: _,
      title,
      ...body
    } = mapNodes(schema, function link(node) {
      if (typeof node.$ref !== "string") return node;
      const [target, pointer] = node.$ref.split("#");
      if (pointer?.startsWith("/properties/")) {
        // An option shared with another command in the same folder.
        const { $ref: _ref, ...own } = node;
        const shared = schemas.get(posix.join(file, "..", target)).properties[posix.basename(pointer)];
        return { ...mapNodes(shared, link), ...own };
      }
      const name = pointer ? posix.basename(pointer) : schemas.get(posix.join(file, "..", target)).title;
      return { ...node, $ref: `#/definitions/${name}` };
    });
    Object.assign(definitions, $defs ?? { [title]: body });
    if (!$defs) folders[title] = posix.dirname(file);
    if (folders[title] === "results") dropEnvelope(body);
  }
  for (const title of Object.keys(folders)) flatten(definitions[title], definitions);
  return { definitions, folders };
}

/**
 * A schema takes over the fields of those that its `allOf` names. JSON Schema cannot close either side against unknown
 * fields, so that is done here.
 */
function flatten(schema, definitions) {
  const parts = (schema.allOf ?? []).map(({ $ref }) => definitions[posix.basename($ref)]);
  delete schema.allOf;
  for (const part of parts) {
    flatten(part, definitions);
    schema.properties = { ...schema.properties, ...part.properties, ...schema.properties };
    if (part.required) schema.required = [...(schema.required ?? []), ...part.required];
    schema.additionalProperties = part.additionalProperties = false;
  }
}

/** The command line adds `ok` and `error` around what the library returns. */
function dropEnvelope(result) {
  delete result.properties.ok;
  delete result.properties.error;
  result.required = result.required.filter((name) => name !== "ok");
}

async function typesOf(definitions) {
  const names = Object.keys(definitions);
  const plain = mapNodes(definitions, (node) => {
    if (
      node.type === "object" &&
      node.additionalProperties === false &&
      !Object.keys(node.properties).length
    ) {
      return { tsType: "Record<string, never>" };
    }
    if (typeof node.$ref !== "string") return node;
    return { tsType: posix.basename(node.$ref), description: node.description };
  });
  const properties = Object.fromEntries(names.map((name) => [name, { $ref: `#/definitions/${name}` }]));
  const table = { type: "object", properties, required: names, definitions: plain };
  const style = { bannerComment: "", format: false, additionalProperties: false, ignoreMinAndMaxItems: true };
  return compile(table, "Schemas", style);
}

function validatorsOf(definitions, names) {
  const ajv = new Ajv({ code: { source: true, esm: true }, discriminator: true, inlineRefs: false });
  ajv.addSchema({ $id: "all", definitions: mapNodes(definitions, dropDescription) });
  const exported = Object.fromEntries(names.map((name) => [name, `all#/definitions/${name}`]));
  // Ajv emits a require() for its one helper even in a module.
  const code = standaloneCode(ajv, exported).replaceAll(
    'require("ajv/dist/runtime/ucs2length").default',
    "((text) => text.length)",
  );
  return `// @ts-nocheck\n${code.replaceAll("export const ", "const ")}
export type ValidatedName = ${names.map((name) => `"${name}"`).join(" | ")};
export const validators: Record<ValidatedName, unknown> = { ${names.join(", ")} };\n`;
}

const dropDescription = (node) =>
  typeof node.description === "string" ? { ...node, description: undefined } : node;

function inlined(schema, definitions) {
  return mapNodes(schema, ({ $ref, ...node }) =>
    $ref ? { ...inlined(definitions[posix.basename($ref)], definitions), ...node } : node,
  );
}

function tableOf(name, titles, definitions) {
  const table = Object.fromEntries(titles.map((title) => [title, inlined(definitions[title], definitions)]));
  return `import type { ObjectSchema } from "../schema.js";
export type ${name}Name = ${titles.map((title) => `"${title}"`).join(" | ")};
export const ${name.toLowerCase()}Schemas: Record<${name}Name, ObjectSchema> = JSON.parse(${JSON.stringify(JSON.stringify(table))});\n`;
}

export async function generateFormat() {
  const { definitions, folders } = loadDefinitions();
  const within = (...wanted) => Object.keys(folders).filter((title) => wanted.includes(folders[title]));
  const files = {
    types: await typesOf(definitions),
    validators: validatorsOf(definitions, within(".", "state", "local", "requests", "options")),
    options: tableOf("Options", within("options"), definitions),
    terms: `export const VIEW_TERMS = ${JSON.stringify(Object.keys(definitions.ViewTerms.properties))} as const;\n`,
    results: tableOf("Result", within("results"), definitions),
  };
  mkdirSync(OUT, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(`${OUT}/${name}.ts`, NOTICE + text);
}
