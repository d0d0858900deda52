// Ajv writes one module, which is a third of the program. A command uses little of it, so in the bundle each of its
// declarations is a module.
import { transformAsync, template } from "@babel/core";
import { transformSync } from "esbuild";
import { readFileSync } from "node:fs";
import { BABEL } from "./own-modules.js";

const VALIDATORS = "./format/generated/validators.js";

const moduleOf = (declared) => `${VALIDATORS}#${declared}`;
const requireOf = (declared) => template.expression.ast(`require("${moduleOf(declared)}")`);

/** The code of each module, by name. */
export async function validatorModules() {
  const modules = new Map();
  const add = (name, code) => modules.set(name, transformSync(code, { minify: true, format: "cjs" }).code);
  const split = ({ scope }) => {
    const { validators: table, ...others } = scope.bindings;
    for (const [declared, { path, referencePaths }] of Object.entries(others))
      for (const use of referencePaths) if (!use.isDescendant(path)) use.replaceWith(requireOf(declared));
    for (const [declared, { path }] of Object.entries(others))
      add(
        moduleOf(declared),
        `module.exports = ${(path.isVariableDeclarator() ? path.get("init") : path).toString()}`,
      );
    const getters = table.path
      .get("init.properties")
      .map((field) => `get ${field.node.key.name}() { return ${field.get("value")} }`);
    add(VALIDATORS, `exports.validators = { ${getters.join()} }`);
  };
  await transformAsync(readFileSync(`dist/${VALIDATORS}`, "utf8"), {
    ...BABEL,
    code: false,
    plugins: [{ visitor: { Program: split } }],
  });
  return modules;
}
