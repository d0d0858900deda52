// Loads the bundled command through V8's code cache, which Node 20 does not do by itself. The cache lies beside
// the bundle, so whoever could change it could as well change the program.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const vm = require("node:vm");

const bundle = path.join(__dirname, "..", "dist", "bundle", "cli.cjs");
const cache = path.join(path.dirname(bundle), `v8-${process.versions.v8}-${process.arch}.cache`);

function saveCache(script) {
  try {
    const draft = `${cache}.${process.pid}`;
    const descriptor = fs.openSync(draft, "wx");
    fs.writeFileSync(descriptor, script.createCachedData());
    fs.fsyncSync(descriptor);
    fs.renameSync(draft, cache);
  } catch {
    // An installation that this user cannot write starts a little slower.
  }
}

/** With `extendCache`, what this run compiles is added to the cache. */
exports.load = (extendCache = false) => {
  const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
  const script = new vm.Script(fs.readFileSync(bundle, "latin1"), { filename: bundle, cachedData });
  if (!cachedData || extendCache) process.once("exit", () => saveCache(script));
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, createRequire(bundle), (name) => import(name), bundle);
  return loaded.exports;
};
