// The packages that are in the bundle. From node_modules they would take longer to load than to use, and the MCP
// server must start in a sandbox that shows no node_modules.
import { build } from "esbuild";
import { resolve } from "node:path";
import { leanLmdb } from "./lean-lmdb.js";
import { leanSodium } from "./lean-sodium.js";
import { leanYargs } from "./lean-yargs.js";

const PACKAGES = {
  canonicalize: {},
  ignore: {},
  yargs: { plugins: [leanYargs] },
  "libsodium-wrappers": { plugins: [leanSodium] },
  lmdb: { source: 'module.exports = require("lmdb");', plugins: [leanLmdb] },
  "@modelcontextprotocol/server": {
    source: `export { Server } from "@modelcontextprotocol/server";
      export { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";`,
  },
};

const moduleOf = (name) => `./node_modules/${name}`;

/** The name in the bundle of what `specifier` imports, if it is there. */
export function packageModuleOf(specifier) {
  const name = Object.keys(PACKAGES).find((each) => `${specifier}/`.startsWith(`${each}/`));
  return name && moduleOf(name);
}

async function bundlePackage([name, { source = `export { default } from "${name}";`, plugins }]) {
  const { outputFiles } = await build({
    stdin: { contents: source, resolveDir: resolve(".") },
    bundle: true,
    write: false,
    platform: "node",
    format: "cjs",
    target: "node20.19",
    minify: true,
    lineLimit: 200,
    logLevel: "warning",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "bundleUrl" },
    plugins,
  });
  return [moduleOf(name), outputFiles[0].text];
}

/** The code of each module, by name. */
export const packageModules = async () =>
  new Map(await Promise.all(Object.entries(PACKAGES).map(bundlePackage)));
