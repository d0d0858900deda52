// Builds dist/bundle, from which bin/load.js starts the command. One file there has all modules. Each common command
// also has a script of just the modules that it uses, with V8's code cache for that.
import { build } from "esbuild";
import { isAscii } from "node:buffer";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import load from "../../bin/load.js";
import { ownModule } from "./own-modules.js";
import { packageModules } from "./packages.js";
import { rehearse } from "./rehearsal.js";
import { validatorModules } from "./validators.js";

/** Each module that the command can reach, as the text of a function. */
async function allModules() {
  const modules = new Map([...(await packageModules()), ...(await validatorModules())]);
  const wanted = new Set([load.MAIN]);
  for (const name of wanted) {
    if (modules.has(name)) continue;
    const { code, uses } = await ownModule(name);
    modules.set(name, code);
    for (const used of uses) wanted.add(used);
  }
  const asFunction = (code) =>
    `function(module,exports,require,__filename,bundleUrl){"use strict";${code}\n}`;
  return new Map(Array.from(modules, ([name, code]) => [name, asFunction(code)]));
}

/** The file ends with a table of where each module lies. Returns where that table lies. */
function writeModules(modules) {
  const places = {};
  let start = 0;
  for (const [name, text] of modules) {
    if (!isAscii(Buffer.from(text))) throw new Error(`${name} must be ASCII, since it is read as Latin-1.`);
    places[name] = [start, (start += text.length)];
  }
  const table = JSON.stringify(places);
  writeFileSync("dist/bundle/modules", [...modules.values(), table].join(""));
  return [start, start + table.length];
}

export async function bundleCommand() {
  rmSync("dist/bundle", { recursive: true, force: true });
  mkdirSync("dist/bundle");
  await build({
    entryPoints: ["dist/sandbox/network/holder.js"],
    outfile: "dist/bundle/network-holder.cjs",
    bundle: true,
    platform: "node",
    logLevel: "warning",
  });
  const modules = await allModules();
  const table = writeModules(modules);
  const writeScript = (script, names) => {
    const fields = Array.from(names, (name) => `"${name}":${modules.get(name)}`);
    writeFileSync(`dist/bundle/${script}.cjs`, `({table:[${table}],\n${fields.join(",\n")}})`);
  };
  for (const script of load.SCRIPTS) writeScript(script, []);
  for (const [script, names] of rehearse({ extendCache: false })) writeScript(script, names);
  rehearse({ extendCache: true });
}
