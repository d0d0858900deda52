// Loads the bundled command through V8's code cache, which Node 20 does not do by itself. The caches lie beside
// the bundle, so whoever could change them could as well change the program.
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");

const BUNDLE = `${__dirname.slice(0, -"bin".length)}dist/bundle`;

/** Reading a cache takes time for every function in it, so each of these commands has one with just its own. */
const OWN_CACHE = ["apply", "changeset", "hooks", "index", "run", "status", "view"];

function saveCache(cache, script) {
  try {
    const draft = `${cache}.${process.pid}`;
    fs.writeFileSync(draft, script.createCachedData(), { flag: "wx", flush: true });
    fs.renameSync(draft, cache);
  } catch {
    // An installation that this user cannot write starts a little slower.
  }
}

/** Node's own `require` looks a built-in module up anew each time. */
const builtIns = new Map();
function requireOnce(name) {
  if (!builtIns.has(name)) builtIns.set(name, require(name));
  return builtIns.get(name);
}
requireOnce.resolve = require.resolve;

/** Loads the command whose first word is `word`. With `extendCache`, what this run compiles is added to the caches. */
exports.load = (word, extendCache = false) => {
  const loadPart = (name, cacheName = name) => {
    const file = `${BUNDLE}/${name}.cjs`;
    const cache = `${BUNDLE}/${cacheName}-${process.versions.v8}-${process.arch}.cache`;
    const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
    const script = new vm.Script(fs.readFileSync(file, "latin1"), { filename: file, cachedData });
    if (!cachedData || extendCache) process.once("exit", () => saveCache(cache, script));
    const part = { exports: {} };
    const importPackage = (specifier) => import(specifier);
    script.runInThisContext()(part, requireOnce, importPackage, loadPart, pathToFileURL(file).href, file);
    return part.exports;
  };
  return loadPart("cli", OWN_CACHE.includes(word) ? `cli-${word}` : "cli");
};
