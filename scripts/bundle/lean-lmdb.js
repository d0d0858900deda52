// lmdb's JavaScript is bundled, and its native part stays in node_modules. That is sound only while package.json
// names one exact version of lmdb.
import { resolve } from "node:path";

const STAND_INS = {
  // The index stores bytes, and never asks for MessagePack.
  msgpackr: "module.exports = {};",
  // Its loader is told the bundle's directory, but must look beside the installed package. To find that,
  // require.resolve would start Node's resolver of ES modules, which takes as long as the query.
  "node-gyp-build-optional-packages": `
    const { existsSync, realpathSync } = require("node:fs");
    const load = require(${JSON.stringify(resolve("node_modules/node-gyp-build-optional-packages/index.js"))});
    const places = require.resolve.paths("lmdb").map((modules) => modules + "/lmdb");
    module.exports = () => load(realpathSync.native(places.find(existsSync) ?? places[0]));`,
};

export const leanLmdb = {
  name: "lean-lmdb",
  setup(bundler) {
    bundler.onResolve({ filter: /^lmdb$/ }, () => ({ path: resolve("node_modules/lmdb/dist/index.cjs") }));
    bundler.onResolve({ filter: /^(msgpackr|node-gyp-build-optional-packages)$/ }, ({ path }) => ({
      path,
      namespace: "stand-in",
    }));
    bundler.onLoad({ filter: /./, namespace: "stand-in" }, ({ path }) => ({
      contents: STAND_INS[path],
      resolveDir: resolve("."),
    }));
  },
};
