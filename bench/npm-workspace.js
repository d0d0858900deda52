// A project with several packages and many small dependencies. Those lie in it as archives, so no registry is needed.
import { numberedFiles } from "./other-inputs.js";

const [PACKAGES, SOURCES, DEPENDENCIES, FILES_IN_EACH] = [8, 150, 200, 50];

const names = (count, prefix) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const manifest = (name, more) => JSON.stringify({ name, version: "1.0.0", ...more });
const sources = (count, directory) =>
  numberedFiles(
    count,
    (index) => `${directory}/lib/${index % 5}/${index}.js`,
    `// ${directory}\n`.repeat(100),
  );

const TEST = `for (const name of require("node:fs").readdirSync("packages")) require(name);\n`;

export function npmWorkspace(bench) {
  const repo = bench.world.repository({
    ".gitignore": "node_modules/\n",
    "test.js": TEST,
    "vendor/.keep": "",
  });
  const dependencies = names(DEPENDENCIES, "dependency-");
  const unpacked = bench.world.place(bench.world.freshPath("dependencies"));
  for (const name of dependencies) {
    unpacked.write({
      [`${name}/package.json`]: manifest(name),
      [`${name}/index.js`]: "",
      ...sources(FILES_IN_EACH - 2, name),
    });
    bench.exec(unpacked, "tar", "-czf", repo.path(`vendor/${name}.tgz`), name);
  }
  for (const name of names(PACKAGES, "part-")) {
    repo.write({
      [`packages/${name}/package.json`]: manifest(name),
      [`packages/${name}/index.js`]: `require("${dependencies[0]}");\n`,
      ...sources(SOURCES, `packages/${name}`),
    });
  }
  const archives = Object.fromEntries(dependencies.map((name) => [name, `file:vendor/${name}.tgz`]));
  repo.write({
    "package.json": manifest("project", { workspaces: ["packages/*"], dependencies: archives }),
    ".npmrc": "update-notifier=false\n",
  });
  bench.exec(repo, "npm", "install", "--package-lock-only", "--offline", "--no-audit");
  repo.commit({}, "Add the packages");
  repo.git("repack", "-adq");
  return { source: repo.dir };
}
