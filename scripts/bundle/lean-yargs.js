// What yargs does as it loads, although parsing a command line does not need it.
import { readFileSync } from "node:fs";

const LOADED_LATE = {
  // It sets up Unicode tables for 30 ms, and only help is laid out.
  "string-width": 'export default (text) => require("string-width").default(text);',
  assert: `
    export const strictEqual = (a, b, message) => a === b || require("node:assert").strictEqual(a, b, message);
    export const notStrictEqual = (a, b, message) => a !== b || require("node:assert").notStrictEqual(a, b, message);`,
};

export const leanYargs = {
  name: "lean-yargs",
  setup(bundler) {
    bundler.onResolve({ filter: /^(string-width|assert)$/ }, ({ path, namespace, resolveDir }) =>
      namespace === "late" ? undefined : { path, namespace: "late", suffix: `?${resolveDir}` },
    );
    bundler.onLoad({ filter: /./, namespace: "late" }, ({ path, suffix }) => ({
      contents: LOADED_LATE[path],
      resolveDir: suffix.slice(1),
    }));
    // It looks for a package.json above itself, for a --version that we turn off. Where there is none it makes and
    // catches an assertion error, whose stack trace has V8 find every line of the bundle.
    bundler.onLoad({ filter: /yargs-factory\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace("yargs.version();", ""),
    }));
  },
};
