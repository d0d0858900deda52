// libsodium decodes its WebAssembly from base64 with a loop of its own, which takes 10 ms where Node takes none.
import { readFileSync } from "node:fs";

const DECODING = /\(\w=>\{for\(var [^}]*charCodeAt[^}]*\}\)\(("[A-Za-z0-9+/=]{1000,}")\)/;

export const leanSodium = {
  name: "lean-sodium",
  setup(bundler) {
    bundler.onLoad({ filter: /\/libsodium\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(DECODING, 'Buffer.from($1, "base64")'),
    }));
  },
};
