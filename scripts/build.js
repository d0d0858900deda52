// Builds dist/ (the library, and the command as one file that starts quickly) and the man page.
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundleLmdb } from "./bundle-lmdb.js";
import { bundleMcpSdk } from "./bundle-mcp-sdk.js";
import { generateFormat } from "./generate-format.js";
import { importLate } from "./import-late.js";
import { warmCodeCache } from "./warm-code-cache.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** Needed on the main path. Every other package is loaded from node_modules by the commands that use it. */
const BUNDLED = ["yargs", "ignore", "canonicalize", "libsodium-wrappers"];

const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys({ ...dependencies, ...optionalDependencies }).filter(
  (name) => !BUNDLED.includes(name),
);

/** Loading string-width sets up Unicode tables for 30 ms, and yargs needs it only to lay out help. */
const lazyStringWidth = {
  name: "lazy-string-width",
  setup(bundler) {
    bundler.onResolve({ filter: /^string-width$/ }, ({ namespace, resolveDir }) =>
      namespace === "lazy" ? undefined : { path: resolveDir, namespace: "lazy" },
    );
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: 'export default (text) => require("string-width").default(text);',
      resolveDir: path,
    }));
  },
};

/**
 * yargs looks for a package.json above itself, for a --version that we turn off. Where there is none it makes and
 * catches an assertion error, whose stack trace has V8 find every line of the bundle.
 */
const noVersionGuess = {
  name: "no-version-guess",
  setup(bundler) {
    bundler.onLoad({ filter: /yargs-factory\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace("yargs.version();", ""),
    }));
  },
};

rmSync("dist", { recursive: true, force: true });
await generateFormat();
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
// The review page has its own settings, with the browser's types in place of Node's.
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "src/ui/page"], {
  stdio: "inherit",
});
await build({
  entryPoints: [
    { in: "src/ui/page/main.tsx", out: "page" },
    { in: "src/ui/page/styles/page.css", out: "page" },
  ],
  outdir: "dist/ui",
  bundle: true,
  format: "esm",
  target: "es2024",
  minify: true,
  // A package's variant for workers never writes HTML, which the page's security policy forbids.
  conditions: ["worker"],
  logLevel: "warning",
});
await build({
  entryPoints: ["dist/cli/main.js"],
  outfile: "dist/bundle/cli.cjs",
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20.19",
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  logLevel: "warning",
  plugins: [
    bundleLmdb,
    bundleMcpSdk,
    lazyStringWidth,
    noVersionGuess,
    importLate(external.filter((name) => name !== "lmdb")),
  ],
  external,
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "bundleUrl" },
  // bin/load.js calls this function. Wrapping the text there would copy all of it at every start.
  banner: {
    js: `(function (module, require, importPackage, __filename) {"use strict";
const bundleUrl = require("node:url").pathToFileURL(__filename).href;`,
  },
  footer: { js: "})" },
});
await build({
  entryPoints: ["dist/sandbox/network/holder.js"],
  outfile: "dist/bundle/network-holder.cjs",
  bundle: true,
  platform: "node",
  logLevel: "warning",
});

const { manPage } = await import("./reference.js");
mkdirSync("man", { recursive: true });
writeFileSync("man/git-awbs.1", manPage());
warmCodeCache();
writeFileSync("dist/.built", "");
