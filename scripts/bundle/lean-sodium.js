// libsodium holds its WebAssembly as base64, and decodes that with a loop of its own. A file is read 10 ms sooner.
import { readFileSync, writeFileSync } from "node:fs";

const DECODING = /\(\w=>\{for\(var [^}]*charCodeAt[^}]*\}\)\("([A-Za-z0-9+/=]{1000,})"\)/;

function moveToFile(_, base64) {
  writeFileSync("dist/bundle/sodium.wasm", base64, "base64");
  return 'require("node:fs").readFileSync(new URL("sodium.wasm", import.meta.url))';
}

export const leanSodium = {
  name: "lean-sodium",
  setup(bundler) {
    bundler.onLoad({ filter: /\/libsodium\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(DECODING, moveToFile),
    }));
  },
};
