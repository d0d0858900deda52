// Starts the bundled command. Its script holds the modules that it usually needs, and is loaded through V8's code cache,
// which Node 20 does not do by itself. The caches lie beside the scripts, so whoever could change them could as well
// change the program.
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");

const BUNDLE = `${__dirname.slice(0, -"bin".length)}dist/bundle`;
const MODULES = `${BUNDLE}/modules`;
const MAIN = "./cli/main.js";
/** A script takes time for every function in it, so each of these commands has its own. */
const SCRIPTS = ["apply", "changeset", "hooks", "index", "mcp", "run", "status", "view", "other"];

const scriptFor = (word) => (SCRIPTS.includes(word) ? word : "other");

function saveCache(cache, script) {
  try {
    fs.accessSync(BUNDLE, fs.constants.W_OK);
    const draft = `${cache}.${process.pid}`;
    fs.writeFileSync(draft, script.createCachedData(), { flag: "wx", flush: true });
    fs.renameSync(draft, cache);
  } catch {
    // An installation that this user cannot write starts a little slower.
  }
}

/** `extendCache` true adds what this run compiles to the cache, and false leaves even a missing one unwritten. */
function runScript(name, extendCache) {
  const file = `${BUNDLE}/${name}.cjs`;
  const cache = `${BUNDLE}/${name}-${process.versions.v8}-${process.arch}.cache`;
  const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
  const script = new vm.Script(fs.readFileSync(file, "latin1"), { filename: file, cachedData });
  // A command that failed may have compiled little, and the first cache stays.
  if (extendCache ?? !cachedData) process.once("exit", (status) => status === 0 && saveCache(cache, script));
  return script.runInThisContext();
}

/** The command whose first word is `word`, and the modules that it has loaded so far. */
function load(word, extendCache) {
  const script = runScript(scriptFor(word), extendCache);
  // It is opened now, so that a command which outlasts an upgrade goes on reading its own version.
  const allModules = fs.openSync(MODULES, "r");
  const url = pathToFileURL(MODULES).href;
  const read = ([start, end]) => {
    const text = Buffer.allocUnsafe(end - start);
    fs.readSync(allModules, text, 0, text.length, start);
    return text.toString("latin1");
  };
  let places;
  const readModule = (name) => {
    places ??= JSON.parse(read(script.table));
    return vm.runInThisContext(`(${read(places[name])})`, name);
  };
  const loaded = new Map();
  const requireModule = (name) => {
    if (!name.startsWith("./")) return require(name);
    if (!loaded.has(name)) {
      const module = { exports: {} };
      loaded.set(name, module);
      (script[name] ?? readModule(name))(module, module.exports, requireModule, MODULES, url);
    }
    return loaded.get(name).exports;
  };
  requireModule.resolve = require.resolve;
  requireModule.import = (name) => import(name);
  return { main: requireModule(MAIN).main, loaded };
}

module.exports = { load, scriptFor, MAIN, SCRIPTS };
