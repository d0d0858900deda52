// Builds dist/ (the library, and the command as a bundle) and the man page.
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundleCommand } from "./bundle/index.js";
import { generateFormat } from "./generate-format.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

rmSync("dist", { recursive: true, force: true });
await generateFormat();
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
// The review page has its own settings, with the browser's types in place of Node's.
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "src/ui/page"], {
  stdio: "inherit",
});
await build({
  entryPoints: [
    { in: "src/ui/page/main.tsx", out: "page" },
    { in: "src/ui/page/styles/page.css", out: "page" },
  ],
  outdir: "dist/ui",
  bundle: true,
  format: "esm",
  target: "es2024",
  minify: true,
  // A package's variant for workers never writes HTML, which the page's security policy forbids.
  conditions: ["worker"],
  logLevel: "warning",
});
await bundleCommand();

const { manPage } = await import("./reference.js");
mkdirSync("man", { recursive: true });
writeFileSync("man/git-awbs.1", manPage());
writeFileSync("dist/.built", "");
