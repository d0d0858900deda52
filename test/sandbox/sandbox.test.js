import assert from "node:assert/strict";
import { join } from "node:path";
import { clientOf } from "../support/authority.js";
import { asOrdinaryUser, runScript, runWell, sandboxTest } from "../support/running.js";
import { refusal, SAMPLE } from "../support/world.js";

const SCOPE = { read: ["docs"], write: ["src"] };

/** Shell text that prints the name of each of `attempts` that succeeds. */
const trying = (attempts) =>
  Object.entries(attempts)
    .map(([name, text]) => `if (${text}) >/dev/null 2>&1; then echo ${name}; fi`)
    .join("\n");

for (const user of ["this user", "an ordinary user"]) {
  sandboxTest(`as ${user}, a command reaches its view and little else`, async (world) => {
    const repo = await world.database({ ...SAMPLE, "src/fixed/f.txt": "f\n", "src/deep/d.txt": "d\n" });
    const other = await repo.view({ write: ["lib"] });
    const home = world.place(world.env.HOME).write({ ".ssh/id": "secret\n" });
    world.place().write({ "beside/file": "seen\n" });
    const ids = user === "this user" ? {} : asOrdinaryUser(world);
    const script = trying({
      writeSource: "echo $$ > src/new-$PASSED",
      replaceDirectory: "rm -r src/deep && mkdir src/deep && echo $PASSED > src/deep/$PASSED",
      readBeside: `cat ${world.root}/beside/file`,
      ownFiles: "touch ~/new $TMPDIR/new && mkdir -p ~/go/mod && chmod 0 ~/go",
      ownGit: 'git fsck && git diff --quiet HEAD -- docs && test "$(git show HEAD:docs/guide.md)" = guide',
      sameUser: `test $(id -u) = ${ids.uid ?? process.getuid()}`,
      writeBeside: `touch ${world.root}/beside/new`,
      writeMachine: "test -w /usr || test -w /etc/passwd",
      writeReadOnly: "echo x >> docs/guide.md || touch docs/new || mv docs moved || rm src/fixed/f.txt",
      database: `cat ${repo.path("README.md")} || ls ${repo.path(".git/awbs")}`,
      keys: `ls ${world.home}/keys`,
      otherWorkspace: `cat ${other.path("lib/c.txt")}`,
      home: `cat ${home.path(".ssh/id")} || cat ~/.gitconfig`,
      variable: 'test -n "$WITHHELD$AWBS_HOME"',
      // Root keeps CAP_SETFCAP alone.
      privilege: "grep ^CapEff /proc/self/status | grep -v '00000000[08]0000000'",
      ownSandbox: "bwrap --unshare-user --ro-bind / / --dev /dev true",
    });
    for (const files of ["copy", "mount"]) {
      const scope = ["--read=docs", "--write=src", "--read=src/fixed", `--files=${files}`];
      const args = [
        "run",
        ...scope,
        "--allow-read",
        world.root,
        "--env=PASSED",
        "--apply",
        "--",
        "sh",
        "-c",
        script,
      ];
      const { status, stdout, stderr } = repo.run("git-awbs", args, {
        ...ids,
        env: { PASSED: files, WITHHELD: "1" },
      });
      assert.equal(status, 0, stderr);
      assert.doesNotMatch(stderr, /warning/);
      assert.equal(
        stdout,
        "writeSource\nreplaceDirectory\nreadBeside\nownFiles\nownGit\nsameUser\nownSandbox\n",
      );
      assert.deepEqual([repo.at("src/deep").files(), home.has("new")], [{ [files]: `${files}\n` }, false]);
    }
  });
}

sandboxTest("a file on standard input can be read, but not changed or used up", async (world) => {
  const repo = await world.database();
  const run = "git awbs run --write src -- sh -c 'cat; echo changed > /dev/stdin'";
  repo.write({ list: "one\ntwo\n" });
  const { stdout, stderr } = repo.run("sh", ["-c", `{ read first; ${run}; cat; } < list`]);
  assert.deepEqual([stdout, repo.read("list")], ["two\ntwo\n", "one\ntwo\n"], stderr);
});

sandboxTest("patterns and the policy make paths read-only too", async (world) => {
  const repo = await world.database({ ...SAMPLE, "src/a.lock": "l\n", "src/link": { link: "/etc" } });
  await repo.db.setPolicy({ readOnly: ["b.txt"] });
  const files = ["README.md", "docs/guide.md", "src/a.txt", "src/b.txt", "src/a.lock", "lib/c.txt"];
  const script = trying(Object.fromEntries(files.map((path) => [path, `test -w ${path}`])));
  const scope = { readGlob: ["*.md", "*.lock"], writeGlob: ["src/"], read: ["lib"] };
  assert.equal((await runWell(repo, script, scope)).output, "src/a.txt\n");
});

sandboxTest("hundreds of read-only paths are all read-only, whatever their names", async (world) => {
  const names = [...Array.from({ length: 300 }, (_, at) => `${at}`), "z a\tb\\040#,", "z/directory/file"];
  const repo = await world.database(
    Object.fromEntries(["mine", ...names].map((name) => [`all/${name}`, ""])),
  );
  const script = "find all -mindepth 1 -writable; echo new > all/mine";
  const { output, changes } = await runWell(repo, script, {
    read: ["."],
    write: ["all/mine"],
    files: "mount",
  });
  assert.deepEqual([output, changes.map(({ path }) => path)], ["all/mine\n", ["all/mine"]]);
});

sandboxTest("of over a thousand read-only paths the first are locked, and none can land", async (world) => {
  const names = Array.from({ length: 1100 }, (_, at) => `all/${1000 + at}`);
  const repo = await world.database(Object.fromEntries(names.map((name) => [name, ""])));
  const script = "find all -type f ! -writable | wc -l; echo new > all/2099";
  const { output, warnings, violations } = await runScript(repo, script, { read: ["."], write: ["all/new"] });
  assert.deepEqual([output, warnings[0].code, violations[0].path], ["200\n", "E_LIMIT", "all/2099"]);
});

sandboxTest("toolchains in the home directory work, and what lies beside them is hidden", async (world) => {
  const home = world.place(world.env.HOME).write({
    ".nvm/versions/node/v1/bin/tool": { link: "../lib/node_modules/tool/cli" },
    ".nvm/versions/node/v1/lib/node_modules/tool/cli": { executable: "#!/bin/sh\necho tool\n" },
    ".nvm/current": { link: "versions/node/v1" },
    ".cargo/bin/crate": { executable: "#!/bin/sh\ncat ~/.rustup/version\n" },
    ".cargo/credentials.toml": "secret\n",
    ".rustup/version": "rust\n",
    ".local/bin/app": { link: "../share/app/1" },
    ".local/share/app/1": { executable: "#!/bin/sh\necho app\n" },
    ".local/share/keyrings/login": "secret\n",
  });
  for (const directory of [".nvm/current/bin", ".cargo/bin", ".local/bin", "."])
    world.usePrograms(home.path(directory));
  const script = `tool; crate; app; ! grep -rs secret ~; ! touch ~/.cargo/bin/new 2>/dev/null; getent hosts localhost >/dev/null`;
  assert.equal((await runWell(await world.database(), script, SCOPE)).output, "tool\nrust\napp\n");
});

sandboxTest("options and profiles open more, but never the keys or the Git directory", async (world) => {
  Object.assign(world.env, { OPENAI_API_KEY: "key", ANTHROPIC_API_KEY: "other" });
  const repo = await world.database();
  const home = world.place(world.env.HOME).write({
    ".toolrc": { link: "dotfiles/toolrc" },
    ".tool/rules": { link: "../dotfiles/toolrc" },
    "dotfiles/toolrc": "settings\n",
    "mine.json":
      '\ufeff{"allowRead": ["~/.tool/rules"], "allowWrite": ["~/cache/"], "copy": ["~/.toolrc"],\r\n"env": ["WORD=a b"]}\r\n',
  });
  const script =
    'echo "$OPENAI_API_KEY$ANTHROPIC_API_KEY $WORD" > ~/cache/f; cat ~/.toolrc; echo x > ~/.toolrc; test ! -w ~/.tool/rules; cat ~/.tool/rules';
  const { output } = await runWell(repo, script, { ...SCOPE, profile: ["codex", home.path("mine.json")] });
  assert.deepEqual([output, home.read("cache/f")], ["settings\nsettings\n", "key a b\n"]);
  assert.equal(home.read("dotfiles/toolrc"), "settings\n");
  await refusal("E_USAGE", runScript(repo, "true", { ...SCOPE, allowRead: [join(world.home, "keys")] }));
  await refusal("E_USAGE", runScript(repo, "true", { ...SCOPE, allowWrite: [repo.path(".git")] }));
  await refusal("E_NOT_FOUND", runScript(repo, "true", { ...SCOPE, profile: ["unknown"] }));
  assert.deepEqual((await repo.db.listViews()).views, []);
});

sandboxTest("a service signs for the run, and the command cannot reach it", async (world) => {
  const service = await world.database();
  const { socket } = await service.db.serveAuthority({ socket: world.freshPath("socket") });
  const client = await clientOf(service, socket);
  const script = `test ! -S ${socket} && echo signed > src/a.txt`;
  await runWell(client, script, { ...SCOPE, allowRead: [world.root], apply: true });
  assert.equal(service.trusted("src/a.txt"), "signed\n");
});
