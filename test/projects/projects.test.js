// The recipe for parallel agents, on a small project of each kind. Each agent changes one package, and then builds
// and tests the whole project. No registry is needed, and none can be reached.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { PROJECT, which } from "../support/programs.js";
import { blocksOf, follow, useAgent } from "../support/recipes.js";
import { runWell } from "../support/running.js";
import { test } from "../support/suite.js";
import "../support/test-network.js";

const WHEELS = "/usr/share/python-wheels";

/** Every source holds the word "old", which each agent replaces in its package. `proof` prints what was built. */
async function followRecipe(world, files, { SETUP, TEST, proof }) {
  useAgent(
    world,
    `set -e; set -- $1; package=\${5%/}; name=\${package#*/}
    git grep -l "old $name" -- "$package" | xargs sed -i "s/old $name/new $name/"
    "$package/test.sh"
    ${proof} | grep "new $name"`,
  );
  const script = { executable: `#!/bin/sh\n${TEST}\n` };
  const repo = await world.database({
    ...files,
    "packages/app/test.sh": script,
    "packages/core/test.sh": script,
  });
  const output = blocksOf("Parallel coding agents")
    .map((block) => follow(repo, block, { SETUP }))
    .join("");
  const changed = repo.git("diff", "--name-only", "main~2", "main").split("\n");
  assert.deepEqual(
    changed.map((path) => path.split("/")[1]),
    ["app", "core"],
    output,
  );
  assert.doesNotMatch(output, /warning:|Violations/);
  assert.equal(repo.git("status", "--porcelain", "--ignored", "--", ":!.awbs"), "");
  return repo;
}

test.needs("bwrap", which("bwrap"), "a pnpm workspace with cross-package builds", async (world) => {
  world.usePrograms(join(PROJECT, "test/projects/node_modules/.bin"));
  const manifest = (name, dependencies) =>
    JSON.stringify({
      name,
      main: "dist/index.js",
      dependencies,
      scripts: { build: "mkdir -p dist && cp index.js dist", test: "node dist/index.js" },
    });
  const source = world.place(world.freshPath("source")).write({
    ".gitignore": "node_modules\ndist\n",
    ".npmrc": "update-notifier=false\n",
    "package.json": '{"private": true}',
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "packages/core/package.json": manifest("core", {}),
    "packages/core/index.js": 'module.exports = "old core";\n',
    "packages/app/package.json": manifest("app", { core: "workspace:*" }),
    "packages/app/index.js": 'console.log("old app", require("core"));\n',
  });
  follow(source, "pnpm install --lockfile-only --offline");
  await followRecipe(world, source.files(), {
    SETUP: "pnpm install --frozen-lockfile",
    TEST: "pnpm -r build && pnpm -r test",
    proof: "node packages/app",
  });
});

for (const [manager, setup] of Object.entries({ npm: "npm ci", pnpm: "pnpm install --frozen-lockfile" })) {
  test.needs(
    "bwrap",
    which("bwrap"),
    `a check sets up with ${manager} and no network once a manifest is edited`,
    async (world) => {
      world.usePrograms(join(PROJECT, "test/projects/node_modules/.bin"));
      const vendor = world.place(world.freshPath("vendor"));
      vendor.write({
        "package/package.json": '{"name": "dependency", "version": "1.0.0"}',
        "package/index.js": "",
      });
      const archive = vendor.run("tar", ["-cz", "package"], { encoding: "buffer" }).stdout;
      let downloads = 0;
      const server = createServer((_, response) => (downloads++, response.end(archive))).listen(
        0,
        "127.0.0.1",
      );
      await once(server, "listening");
      world.onDispose(() => server.close());
      const host = `127.0.0.1:${server.address().port}`;
      const manifest = (more) =>
        JSON.stringify({
          name: "app",
          dependencies: { dependency: `http://${host}/dependency.tgz` },
          ...more,
        });
      const source = world.place(world.freshPath("source")).write({
        ".gitignore": "node_modules\n",
        ".npmrc": `update-notifier=false\naudit=false\nregistry=http://${host}/\n`,
        "package.json": manifest(),
      });
      const locked = await source.start(manager, [
        "install",
        manager === "npm" ? "--package-lock-only" : "--lockfile-only",
      ]).ended;
      assert.equal(locked.status, 0, locked.stdout + locked.stderr);
      const repo = await world.database(source.files());
      repo.ok("policy", "set", "--preset=dev", "--read=.", `--setup=${setup}`, "--default-preset=dev");
      repo.ok("check", "add", "test", "--", "node", "-e", 'require("dependency")');

      downloads = 0;
      const terms = { write: ["package.json"], allowHost: [host], apply: true };
      for (const description of ["first", "second"])
        assert.ok((await runWell(repo, `echo '${manifest({ description })}' > package.json`, terms)).commit);
      assert.equal(downloads, 1);
    },
  );
}

const hasPython = which("bwrap") && existsSync(WHEELS);

test.needs(
  "python3-venv and python3-wheel-whl",
  hasPython,
  "a Python venv with an editable install",
  async (world) => {
    const files = {
      ".gitignore": ".venv\n__pycache__\n*.egg-info\n",
      "pyproject.toml": `[project]\nname = "sample"\nversion = "1"\n[project.scripts]\nsample = "app:main"
[tool.setuptools.packages.find]\nwhere = ["packages"]\n`,
      "packages/core/__init__.py": 'WORD = "old core"\n',
      "packages/app/__init__.py": 'import core\ndef main():\n    print("old app", core.WORD)\n',
    };
    const repo = await followRecipe(world, files, {
      SETUP: `/usr/bin/python3 -m venv .venv && .venv/bin/pip install --no-index --find-links ${WHEELS} -e .`,
      TEST: ".venv/bin/sample",
      proof: ".venv/bin/sample",
    });
    const view = (await repo.view({ write: ["packages/core"] })).write({
      "packages/core/__init__.py": 'WORD = "mine"\n',
    });
    assert.equal(follow(view, ".venv/bin/sample"), "new app mine\n");
  },
);

test.needs("cargo", which("bwrap") && which("cargo"), "a cargo workspace", async (world) => {
  world.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  const manifest = (name, more = "") =>
    `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
  const source = world.place(world.freshPath("source")).write({
    ".gitignore": "/target\n",
    "Cargo.toml": '[workspace]\nmembers = ["packages/*"]\nresolver = "2"\n',
    "packages/core/Cargo.toml": manifest("words"),
    "packages/core/src/lib.rs": 'pub const WORD: &str = "old core";\n',
    "packages/app/Cargo.toml": manifest("app", '[dependencies]\nwords = { path = "../core" }\n'),
    "packages/app/src/main.rs": 'fn main() { println!("old app {}", words::WORD); }\n',
  });
  follow(source, "cargo generate-lockfile --offline");
  await followRecipe(world, source.files(), {
    SETUP: "cargo build --locked",
    TEST: "cargo test --locked",
    proof: "cargo run --quiet",
  });
});

test.needs(
  "make and cc",
  which("bwrap") && which("make"),
  "a C project with objects beside its sources",
  async (world) => {
    const files = {
      ".gitignore": "*.o\n/program\n",
      Makefile:
        "check: program\n\t./program\nprogram: packages/app/main.o packages/core/word.o\n\t$(CC) -o $@ $^\n",
      "packages/core/word.c": 'const char *word = "old core";\n',
      "packages/app/main.c":
        '#include <stdio.h>\nextern const char *word;\nint main(void) { printf("old app %s\\n", word); }\n',
    };
    await followRecipe(world, files, { SETUP: "make program", TEST: "make check", proof: "./program" });
  },
);
