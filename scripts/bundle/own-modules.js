// In the bundle, a module of ours runs when one of its exports is first used, not when it is imported. A command
// then pays only for the modules that it needs. So no module may count on being run for its side effects.
import { transformAsync } from "@babel/core";
import { transform } from "esbuild";
import { readFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";

/** Turns each use of an imported name into `require("its module").name`. */
const requireAtEachUse = ({ template }) => ({
  visitor: {
    ImportDeclaration(declaration) {
      const { source, specifiers } = declaration.node;
      // A package may be an ES module, of which esbuild would make a new copy at each use.
      if (!/^(\.|node:)/.test(source.value)) return;
      const uses = specifiers.flatMap(({ local, imported }) =>
        declaration.scope.getBinding(local.name).referencePaths.map((use) => ({ use, imported })),
      );
      if (uses.some(({ use }) => use.parentPath.isExportSpecifier())) return;
      for (const { use, imported } of uses) {
        use.scope.rename("require");
        use.replaceWith(
          template.expression.ast(`require("${source.value}")${imported ? `.${imported.name}` : ""}`),
        );
      }
      declaration.remove();
    },
  },
});

const TO_LAZY_COMMONJS = {
  configFile: false,
  babelrc: false,
  compact: false,
  assumptions: { constantReexports: true },
  plugins: [requireAtEachUse, ["@babel/plugin-transform-modules-commonjs", { lazy: true }]],
};

/** `external` names the packages that are loaded from node_modules. */
export const lazyModules = (external) => ({
  name: "lazy-modules",
  setup(bundler) {
    // A cached script cannot import(), and before Node 22.12 require() refuses an ES module.
    const lateImports = new RegExp(String.raw`\bimport(?=\("(${external.join("|")})["/])`, "g");
    bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
      const name = relative("dist", resolve(resolveDir, path));
      // Without its ending, esbuild does not take the file for an ES module.
      return name.startsWith("..") ? undefined : { path: name.replace(/\.js$/, ""), namespace: "own" };
    });
    bundler.onLoad({ filter: /./, namespace: "own" }, async ({ path }) => {
      const file = resolve("dist", `${path}.js`);
      const source = readFileSync(file, "utf8");
      // The validators are half of the text, and nobody reads their names in a stack trace.
      if (path.includes("/generated/"))
        return { contents: (await transform(source, { format: "cjs", minify: true })).code };
      const text = source.replace(lateImports, "importPackage").replaceAll("import.meta.url", "bundleUrl");
      return { contents: (await transformAsync(text, TO_LAZY_COMMONJS)).code, resolveDir: dirname(file) };
    });
  },
});
