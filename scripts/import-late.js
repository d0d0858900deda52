// The bundle is a cached script, which cannot import(), and before Node 22.12 require() refuses an ES module. So a
// package that is loaded late goes through `importPackage`, which bin/load.js passes in.
import { readFileSync } from "node:fs";

export const importLate = (packages) => ({
  name: "import-late",
  setup(bundler) {
    const calls = new RegExp(String.raw`\bimport(?=\("(${packages.join("|")})["/])`, "g");
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) =>
      path.includes(`${process.cwd()}/dist/`)
        ? { contents: readFileSync(path, "utf8").replace(calls, "importPackage") }
        : undefined,
    );
  },
});
