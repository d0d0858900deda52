// Builds dist/bundle: the command as a few scripts that start quickly. bin/load.js runs them through V8's code cache.
import { build } from "esbuild";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { lazyModules } from "./lazy-modules.js";
import { leanLmdb } from "./lean-lmdb.js";
import { leanSodium } from "./lean-sodium.js";
import { leanYargs } from "./lean-yargs.js";

/** Every command needs these, so they are in its own script. */
const INLINED = ["yargs", "ignore", "canonicalize"];

/**
 * Each of these is a script of its own, which only the commands that use it read. From node_modules the first two
 * would take longer to load than to use, and the MCP server must start in a sandbox that shows no node_modules.
 */
const PARTS = {
  sodium: {
    replaces: /^libsodium-wrappers$/,
    source: 'export { default } from "libsodium-wrappers";',
    plugins: [leanSodium],
  },
  lmdb: { replaces: /^lmdb$/, source: 'module.exports = require("lmdb");', plugins: [leanLmdb] },
  mcp: {
    replaces: /^@modelcontextprotocol\//,
    source: `export { Server } from "@modelcontextprotocol/server";
      export { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";`,
  },
  results: {
    replaces: /\/generated\/results\.js$/,
    source: 'export * from "./dist/format/generated/results.js";',
  },
};

const SCRIPT = {
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20.19",
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: "warning",
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "bundleUrl" },
  // bin/load.js calls this function. Wrapping the text there would copy all of it at every start.
  banner: {
    js: '(function (module, require, importPackage, loadPart, bundleUrl, __filename) {"use strict";',
  },
  footer: { js: "})" },
};

const partsApart = {
  name: "parts-apart",
  setup(bundler) {
    for (const [name, { replaces }] of Object.entries(PARTS))
      bundler.onResolve({ filter: replaces }, () => ({ path: name, namespace: "part" }));
    bundler.onLoad({ filter: /./, namespace: "part" }, ({ path }) => ({
      contents: `module.exports = loadPart("${path}");`,
    }));
  },
};

export async function bundleCommand() {
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const external = Object.keys({ ...dependencies, ...optionalDependencies }).filter(
    (name) => !INLINED.includes(name) && !Object.values(PARTS).some(({ replaces }) => replaces.test(name)),
  );
  await Promise.all([
    build({
      ...SCRIPT,
      stdin: { contents: 'module.exports = require("./cli/main.js");', resolveDir: resolve("dist") },
      outfile: "dist/bundle/cli.cjs",
      external,
      conditions: ["import"],
      plugins: [partsApart, leanYargs, lazyModules(external)],
    }),
    ...Object.entries(PARTS).map(([name, { source, plugins }]) =>
      build({
        ...SCRIPT,
        stdin: { contents: source, resolveDir: resolve(".") },
        outfile: `dist/bundle/${name}.cjs`,
        minifyIdentifiers: true,
        plugins,
      }),
    ),
    build({
      entryPoints: ["dist/sandbox/network/holder.js"],
      outfile: "dist/bundle/network-holder.cjs",
      bundle: true,
      platform: "node",
      logLevel: "warning",
    }),
  ]);
}
