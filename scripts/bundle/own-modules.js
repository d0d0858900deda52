// In the bundle, a module of ours runs when one of its exports is first used, not when it is imported. A command
// then pays only for the modules that it needs. So no module may count on being run for its side effects.
import { template, transformAsync, types } from "@babel/core";
import { transform } from "esbuild";
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { packageModuleOf } from "./packages.js";

/** An expression for a module's exports. It keeps them in a variable of `program`, which spares later uses a call. */
function exportsOf(program, name) {
  if (!program.getData(name)) {
    program.setData(name, program.scope.generateUidIdentifier("m"));
    program.scope.push({ id: program.getData(name), kind: "var" });
  }
  return template.expression.ast(`(${program.getData(name).name} ??= require("${name}"))`);
}

const requireAtFirstUse = (nameOf) => ({
  visitor: {
    Program(program) {
      program.scope.rename("require");
      program.traverse({
        Scopable: ({ scope }) => scope.hasOwnBinding("require") && scope.rename("require"),
      });
    },
    "ExportAllDeclaration|ExportNamedDeclaration"({ node: { source } }) {
      if (source) source.value = nameOf(source.value);
    },
    ImportDeclaration(declaration) {
      const { source, specifiers } = declaration.node;
      source.value = nameOf(source.value);
      // Babel knows what the default export of an installed package is.
      if (!/^(\.|node:)/.test(source.value)) return;
      const uses = specifiers.flatMap((specifier) =>
        declaration.scope.getBinding(specifier.local.name).referencePaths.map((use) => ({ use, specifier })),
      );
      if (uses.some(({ use }) => use.parentPath.isExportSpecifier())) return;
      for (const { use, specifier } of uses) {
        const all = exportsOf(declaration.parentPath, source.value);
        const field = types.isImportDefaultSpecifier(specifier) ? "default" : specifier.imported?.name;
        use.replaceWith(field ? types.memberExpression(all, types.identifier(field)) : all);
      }
      declaration.remove();
    },
    // A cached script cannot import(), and before Node 22.12 require() refuses an ES module.
    Import({ parentPath: call }) {
      const name = nameOf(call.node.arguments[0].value);
      const load = /^(\.|node:)/.test(name)
        ? `(async () => require("${name}"))()`
        : `require.import("${name}")`;
      call.replaceWith(template.expression.ast(load));
    },
  },
});

export const BABEL = { configFile: false, babelrc: false, compact: true };

/** The module of `dist` that is called `name`, as CommonJS, and the names of the bundled modules that it may use. */
export async function ownModule(name) {
  const uses = new Set();
  const nameOf = (specifier) => {
    const own = specifier.startsWith(".") && `./${posix.join(name, "..", specifier)}`;
    const bundled = own || packageModuleOf(specifier);
    if (bundled) uses.add(bundled);
    return bundled ?? specifier;
  };
  const source = readFileSync(`dist/${name}`, "utf8").replaceAll("import.meta.url", "bundleUrl");
  const { code } = await transformAsync(source, {
    ...BABEL,
    assumptions: { constantReexports: true, enumerableModuleMeta: false },
    plugins: [requireAtFirstUse(nameOf), ["@babel/plugin-transform-modules-commonjs", { lazy: true }]],
  });
  const small = await transform(code, {
    target: "node20.19",
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
  });
  return { code: small.code, uses };
}
