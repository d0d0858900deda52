// What a build may write in a view, what is provided to it, and how old its sources look.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { runScript, runWell, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const MONOREPO = {
  ".gitignore": "node_modules/\ndist/\n*.o\n",
  "packages/a/index.js": "a\n",
  "packages/b/index.js": "b\n",
  "packages/b/lib/util.js": "util\n",
  "ci/deploy.yml": "deploy\n",
};
const numbered = (directory, length) =>
  Object.fromEntries(Array.from({ length }, (_, index) => [`${directory}/${index}`, `${index}\n`]));

/** Shell text that prints those of the paths which cannot be written. */
const refusedOf = (...paths) =>
  `for path in ${paths.join(" ")}; do (: >> $path) 2>/dev/null || echo $path; done`;

for (const files of ["copy", "mount"]) {
  const scope = { read: ["."], write: ["packages/b"], files };

  sandboxTest(`ignored paths are scratch space below read-only directories (${files})`, async (world) => {
    const repo = await world.database(MONOREPO);
    await repo.db.setPolicy({ readOnly: ["/ci/"] });
    const build = "mkdir packages/a/dist; echo x > packages/a/dist/out; echo x > packages/a/index.o";
    const tried = refusedOf("packages/a/index.js", "ci/deploy.yml", "ci/new.o");
    const built = await runWell(repo, `${build}; ${tried}; echo more >> packages/b/index.js`, {
      ...scope,
      apply: true,
    });
    assert.equal(built.output, "packages/a/index.js\nci/deploy.yml\nci/new.o\n");
    assert.deepEqual(
      [built.changes.map(({ path }) => path), built.violations],
      [["packages/b/index.js"], []],
    );

    const stray = await runWell(repo, "echo x > packages/a/new.js", scope);
    assert.deepEqual(
      stray.violations.map(({ path }) => path),
      ["packages/a/new.js"],
    );
    const locked = await runWell(repo, refusedOf("packages/a/index.o", "packages/b/index.o"), {
      ...scope,
      lock: true,
    });
    assert.equal(locked.output, "packages/a/index.o\n");
  });

  sandboxTest(
    `a pattern provides each match as scratch space, without what is hidden (${files})`,
    async (world) => {
      const repo = await world.database(MONOREPO);
      const installed = {
        ...numbered("node_modules/large", 250),
        "node_modules/large/own.key": "secret",
        "packages/a/node_modules/small": "a\n",
        ...numbered("packages/b/node_modules", 250),
      };
      repo.write({ ...installed, "other/node_modules/untracked": "" });
      const script = `cat node_modules/large/7 packages/a/node_modules/small packages/b/node_modules/8
      test ! -e other; find . -name '*.key'; git status --porcelain
      echo patched | tee node_modules/large/7 packages/a/node_modules/small > packages/b/node_modules/8
      rm node_modules/large/9`;
      const options = { ...scope, provide: ["**/node_modules"], hide: ["*.key"], lock: true };
      const { output, changes, violations } = await runWell(repo, script, options);
      assert.deepEqual([output, changes, violations], ["7\na\n8\n", [], []]);
      for (const [path, content] of Object.entries(installed)) assert.equal(repo.read(path), content);
    },
  );

  sandboxTest(`sources are younger than output that was made from others (${files})`, async (world) => {
    const repo = await world.database({ ...MONOREPO, "packages/a/other.js": "other\n" });
    const shared = world.place().write({ "shared/.keep": "" }).at("shared");
    await runWell(repo, "true", scope);
    const isStale = (source, output) => `test ${source} -nt ${output} && echo ${source} || true`;

    // The checkout built with one source changed and put back, and with another that is changed still.
    repo.write({ "packages/a/index.js": "other branch\n", "ci/deploy.yml": "edited\n", "dist/out": "built" });
    fs.utimesSync(repo.path("ci/deploy.yml"), 0, 0);
    repo.git("checkout", "packages/a/index.js");
    const sources = ["packages/a/index.js", "ci/deploy.yml"];
    const script = `${sources.map((source) => isStale(source, "dist/out")).join("\n")}\ngit diff-files --name-only`;
    assert.equal(
      (await runWell(repo, script, { ...scope, provide: ["dist"] })).output,
      `${sources.join("\n")}\n`,
    );

    const opened = { ...scope, allowWrite: [shared.dir] };
    await runWell(repo, `echo built > ${shared.path("out")}`, { ...opened, write: ["packages/a"] });
    const next = await runWell(repo, isStale("packages/a/other.js", shared.path("out")), opened);
    assert.equal(next.output, "packages/a/other.js\n");
  });
}

sandboxTest("in a large view a change to a read-only file is refused when it is collected", async (world) => {
  const repo = await world.database({
    ...MONOREPO,
    ...numbered("packages/a/many", 250),
    "packages/a/LICENSE": "",
  });
  await repo.db.setPolicy({ readOnly: ["LICENSE"] });
  const script = `${refusedOf("packages/a/LICENSE")}; echo x >> packages/a/index.js`;
  const run = runScript(repo, script, { read: ["."], write: ["packages/b"], apply: true });
  const { details } = await refusal("E_SCOPE_VIOLATION", run);
  assert.deepEqual(
    [fs.readFileSync(details.log, "utf8"), repo.trusted("packages/a/index.js")],
    ["packages/a/LICENSE\n", "a\n"],
  );
});

sandboxTest(
  "a directory of the write scope can be renamed, and `git mv` moves one of any size",
  async (world) => {
    const repo = await world.database({
      ...MONOREPO,
      ...Object.fromEntries(Object.keys(numbered("large/many", 5001)).map((path) => [path, ""])),
      "large/few/one": "1\n",
    });
    const rename = `node -e 'fs.renameSync("packages/b/lib", "packages/b/src")'; git mv packages/b packages/c`;
    const moved = await runWell(repo, rename.replace("git mv", "git add -A; git mv"), {
      read: ["."],
      write: ["packages/b", "packages/c"],
      apply: true,
    });
    assert.ok(moved.mounted);
    assert.deepEqual(
      [repo.at("packages/c").files(), repo.has("packages/b")],
      [{ "index.js": "b\n", "src/util.js": "util\n" }, false],
    );

    const { output } = await runWell(repo, "git -C large mv few/ some; git status --porcelain", {
      write: ["large"],
      apply: true,
    });
    assert.deepEqual([output, repo.read("large/some/one")], ["R  large/few/one -> large/some/one\n", "1\n"]);
  },
);

sandboxTest(
  "a resumed run is mounted with what was provided, and follows no link that it left",
  async (world) => {
    const repo = await world.database(MONOREPO);
    repo.write({ ...numbered("node_modules", 250), ...numbered("packages/b/node_modules", 250) });
    const outside = world
      .place()
      .write({ "outside/node_modules/precious": "kept", "outside/lib/util.js": "secret" })
      .at("outside");
    const first = `echo patched > node_modules/1; mv packages/b b; ln -s ${outside.dir} packages/b; exit 1`;
    const { runId, mounted } = await runScript(repo, first, {
      read: [".", "packages/b/lib"],
      write: ["packages/b"],
      provide: ["**/node_modules"],
    });
    assert.ok(mounted);
    await repo.db.pruneViews({ caches: true });
    const second =
      "cat node_modules/1 node_modules/2; cat packages/b/lib/util.js packages/b/node_modules/precious 2>/dev/null || true";
    assert.equal((await runScript(repo, second, { resume: runId })).output, "patched\n2\n");
  },
);

test("outside the sandbox, what is provided never leads to the checkout's code", async (world) => {
  const repo = await world.database({ ...SAMPLE, ".gitignore": ".venv\nnode_modules\nbuild\n" });
  repo.write({
    ".venv/pyvenv.cfg": "",
    "build/debug/CMakeCache.txt": "",
    "node_modules/linked": { link: repo.path("src") },
    "node_modules/beside": { link: "../lib" },
    "node_modules/.bin/tool": { executable: `#!/bin/sh\ncat ${repo.path("src/a.txt")}\n` },
  });
  for (const path of [".venv", "build"])
    assert.match((await refusal("E_USAGE", repo.view({ write: ["src"], provide: [path] }))).hint, /--setup/);
  await refusal("E_USAGE", runScript(repo, "true", { write: ["src"], provide: [".venv"], noSandbox: true }));
  await refusal("E_NOT_FOUND", repo.view({ write: ["src"], provide: ["**/target"] }));
  assert.deepEqual((await repo.db.listViews()).views, []);

  const ws = await repo.view({ read: ["."], write: ["src"], provide: ["node_*"] });
  ws.write({ "src/a.txt": "the view's" });
  assert.deepEqual(
    [
      ws.read("node_modules/linked/a.txt"),
      ws.run("node_modules/.bin/tool", []).stdout,
      fs.readlinkSync(ws.path("node_modules/beside")),
    ],
    ["the view's", "the view's", "../lib"],
  );
});
