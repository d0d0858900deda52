// A sandbox shows the bundle but no node_modules, and `git awbs mcp` must start there. The SDK gets a file of its
// own beside the command's, so that no other command has to read it.
import { dirname, join, resolve } from "node:path";
import { build } from "esbuild";

const FILE = "mcp-sdk.cjs";
const ENTRY = `
  export { Server } from "@modelcontextprotocol/server";
  export { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";`;

export const bundleMcpSdk = {
  name: "bundle-mcp-sdk",
  setup(bundler) {
    const { outfile, platform, format, target, logLevel } = bundler.initialOptions;
    bundler.onResolve({ filter: /^@modelcontextprotocol\// }, () => ({ path: `./${FILE}`, external: true }));
    bundler.onEnd(async () => {
      await build({
        stdin: { contents: ENTRY, resolveDir: resolve(".") },
        outfile: join(dirname(outfile), FILE),
        bundle: true,
        minifyWhitespace: true,
        platform,
        format,
        target,
        logLevel,
      });
    });
  },
};
