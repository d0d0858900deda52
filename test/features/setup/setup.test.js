import assert from "node:assert/strict";
import { DOWNLOAD_PLACES } from "../../../dist/features/job/downloads.js";
import { sourcesKey } from "../../../dist/features/setup/key.js";
import { Repository } from "../../../dist/git/repository.js";
import { writeFiles } from "../../support/files.js";
import { asOrdinaryUser, runScript, runWell, sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal, SAMPLE } from "../../support/world.js";

const PROJECT = {
  ...SAMPLE,
  ".gitignore": "deps/\n*.o\n",
  "package-lock.json": "1\n",
  "secrets/key": "secret\n",
};
const SCOPE = { read: ["."], write: ["src"] };
/** Each time that it runs, it leaves another stamp. */
const STAMP = "mkdir deps && cat /proc/sys/kernel/random/uuid > deps/stamp";
const stampOf = async (repo, options) =>
  (await runWell(repo, "cat deps/stamp", { ...SCOPE, setup: STAMP, ...options })).output;

sandboxTest("runs that start together set up once, and no agent alters the layer", async (world) => {
  const repo = await world.database(PROJECT);
  const start = (write, index) => {
    const flags = [
      "--read=.",
      `--write=${write}`,
      `--files=${index % 2 ? "copy" : "mount"}`,
      "--setup",
      `sleep 1; ${STAMP}`,
    ];
    return repo.start("git-awbs", [
      "run",
      ...flags,
      "--",
      "sh",
      "-c",
      "cat deps/stamp; echo mine > deps/stamp",
    ]).ended;
  };
  const ended = await Promise.all(["src", "lib", "docs", "."].map(start));
  ended.push(await start("src", 0));
  for (const { status, stderr } of ended)
    assert.deepEqual([status, stderr.split("\n")[0]], [0, "The command changed nothing."]);
  assert.equal(new Set(ended.map(({ stdout }) => stdout)).size, 1);
  assert.match(ended[0].stdout, /^[\da-f-]{36}\n$/);
});

sandboxTest(
  "a setup starts with the downloads of the last trusted one that saw the same files",
  async (world) => {
    let days = 0;
    const repo = await world.database(PROJECT, { clock: () => new Date(Date.now() + days * 86_400_000) });
    const cache = "~/.npm/_cacache";
    const setup = `mkdir -p deps ${cache}; echo "$TOKEN" > ${cache}/$(cat package-lock.json); echo $(ls ${cache}) > deps/stamp`;
    const cachedAfter = async (version, options) => {
      await repo.land({ "package-lock.json": `${version}\n` });
      return (await stampOf(repo, { setup, ...options })).trim();
    };
    assert.equal(await cachedAfter(2), "2");
    await runWell(repo, `test ! -e ${cache}`, { ...SCOPE, setup });
    await repo.land({ "src/a.txt": "new\n" });
    const onBranch = { ...SCOPE, write: ["package-lock.json"], branch: "try", setup };
    await runWell(repo, "echo unlanded > package-lock.json", { ...onBranch, apply: true });
    assert.equal(await stampOf(repo, onBranch), "2 unlanded\n");
    assert.equal(await cachedAfter(3), "2 3");
    assert.equal(await stampOf(repo, { setup, hide: ["secrets"] }), "3\n");
    days = 31;
    assert.equal(await cachedAfter(4, { env: ["TOKEN=a-made-up-token"] }), "4");
    assert.equal(await cachedAfter(5), "5");
  },
);

sandboxTest("a changed lock file, script or key file sets up again, and nothing else does", async (world) => {
  const repo = await world.database({ ...PROJECT, "setup.sh": STAMP });
  const variants = [{ setup: "sh ./setup.sh" }, { setupKey: ["./lib/"] }];
  let stamps = [];
  const renewedAfter = async (files) => {
    if (files) await repo.land(files);
    const before = stamps;
    stamps = await Promise.all(variants.map((options) => stampOf(repo, options)));
    return stamps.map((stamp, index) => stamp !== before[index]);
  };
  await renewedAfter();
  assert.deepEqual(await renewedAfter({ "src/a.txt": "new\n" }), [false, false]);
  assert.deepEqual(await renewedAfter({ "package-lock.json": "2\n" }), [true, false]);
  assert.deepEqual(await renewedAfter({ "setup.sh": `${STAMP}\n`, "lib/new": "" }), [true, true]);
  await refusal("E_USAGE", runScript(repo, "true", { ...SCOPE, setupKey: ["lib"] }));
});

sandboxTest("another runtime on PATH sets up again, and another PATH alone does not", async (world) => {
  const repo = await world.database(PROJECT);
  const ruby = (version) => ({ "bin/ruby": { executable: `#!/bin/sh\necho ${version}\n` } });
  const [old, other, unrelated] = [ruby("3.1"), ruby("3.2"), { "bin/tool": "" }].map((files) => {
    const directory = world.freshPath("tools");
    writeFiles(directory, files);
    return directory;
  });
  const stampWith = (...directories) => {
    const PATH = [...directories.map((directory) => `${directory}/bin`), world.env.PATH].join(":");
    const flags = ["--read=.", "--setup", `${STAMP} && ruby >> deps/stamp`];
    return repo.run("git-awbs", ["run", ...flags, "--", "cat", "deps/stamp"], { env: { PATH } }).stdout;
  };
  const first = stampWith(old);
  assert.match(first, /\n3\.1\n$/);
  assert.equal(stampWith(unrelated, old), first);
  assert.match(stampWith(other, old), /\n3\.2\n$/);
  assert.equal(stampWith(old), first);
  writeFiles(old, ruby("3.1.1"));
  assert.match(stampWith(old), /\n3\.1\.1\n$/);
});

sandboxTest("a narrow view never gets a layer made from files that it cannot see", async (world) => {
  const repo = await world.database(PROJECT);
  const setup = "mkdir deps; cat secrets/key > deps/stamp || echo unseen > deps/stamp";
  assert.equal(await stampOf(repo, { setup }), "secret\n");
  for (const narrower of [{ hide: ["/secrets/"] }, { read: ["package-lock.json"] }])
    assert.equal(await stampOf(repo, { setup, ...narrower }), "unseen\n");
});

sandboxTest(
  "a failed setup keeps nothing and shows its log; files that are not ignored are named",
  async (world) => {
    const repo = await world.database(PROJECT);
    const failing = { ...SCOPE, setup: `${STAMP}; echo no such package; exit 3` };
    const errors = [];
    for (const call of [() => runScript(repo, "true", failing), () => repo.db.createView(failing)])
      errors.push(await refusal("E_SETUP_FAILED", call()));
    assert.match(errors[0].message, /status 3[^]*\n {2}no such package/);
    assert.notEqual(errors[0].details.log, errors[1].details.log);
    assert.deepEqual((await repo.db.listViews({ all: true })).views, []);
    const { warnings, output } = await runScript(repo, "ls -d venv", {
      ...SCOPE,
      setup: "mkdir -p venv/bin; touch venv/bin/x",
    });
    assert.match(warnings[0].message, /made venv, which Git does not ignore/);
    assert.match(output, /No such file/);
  },
);

sandboxTest("view create gets the same layer by copy, and it names the workspace", async (world) => {
  const repo = await world.database(PROJECT);
  const setup = `${STAMP}; echo "cat $PWD/src/a.txt $PWD-other" > deps/tool; ln -s "$PWD/src" deps/link; touch lib/c.o`;
  const view = (await repo.view({ ...SCOPE, setup })).write({ "src/a.txt": "mine\n" });
  assert.equal(view.read("deps/stamp"), await stampOf(repo, { setup }));
  assert.deepEqual(
    [view.read("deps/tool"), view.read("deps/link/a.txt")],
    [`cat ${view.dir}/src/a.txt ${repo.dir}-other\n`, "mine\n"],
  );
  assert.equal((await repo.db.apply({ workspace: view.dir })).changes.length, 1);
  assert.equal((await repo.db.removeView({ workspace: view.dir })).trash, null);
});

sandboxTest(
  "output of the setup is rebuilt when its source has changed, and never covers a tracked file",
  async (world) => {
    const repo = await world.database({ ...PROJECT, Makefile: "lib/c.o: lib/c.txt\n\tcp $< $@\n" });
    const built = async (files) =>
      (await runWell(repo, "make -s; cat lib/c.o", { ...SCOPE, files, setup: "make" })).output;
    await runWell(repo, "make --question", { ...SCOPE, setup: "make" });
    await repo.land({ "lib/c.txt": "second\n" });
    assert.deepEqual([await built("mount"), await built("copy")], ["second\n", "second\n"]);
    await stampOf(repo);
    repo.write({ "deps/stamp": "tracked\n" }).git("add", "--force", "deps/stamp");
    repo.ok("commit", "-m", "Track it");
    await refusal("E_SETUP_FAILED", stampOf(repo));
  },
);

sandboxTest("a resumed run sets up again after its lock file has changed", async (world) => {
  const repo = await world.database(PROJECT);
  const { runId: resume } = await runWell(repo, "echo 1 > src/a.txt", {
    ...SCOPE,
    setup: "mkdir deps; cp package-lock.json deps/",
  });
  await repo.land({ "package-lock.json": "2\n" });
  await repo.db.pruneViews({ caches: true });
  assert.equal((await runWell(repo, "cat deps/*", { resume })).output, "1\n");
  assert.equal((await runWell(repo, "cat deps/*", { resume, refresh: true })).output, "1\n2\n");
});

for (const files of ["copy", "mount"]) {
  sandboxTest(
    `a new layer replaces the old one's files, and is not trusted over edits (${files})`,
    async (world) => {
      const repo = await world.database(PROJECT);
      const setup = `for place in deps src/deps ~/.cargo/registry; do
      mkdir -p $place; touch $place/version-$(cat package-lock.json); done; cp src/a.txt a.o`;
      const first = "echo mine > src/a.txt; touch deps/patch";
      const { runId: resume } = await runWell(repo, first, { ...SCOPE, setup, files });
      await repo.land({ "package-lock.json": "2\n" });
      const second = "test src/a.txt -nt a.o; ls deps; ls src/deps; ls ~/.cargo/registry | tail -1";
      const { output, changes } = await runWell(repo, second, { resume, refresh: true });
      assert.deepEqual([output, changes.map(({ path }) => path)], ["version-2\n".repeat(3), ["src/a.txt"]]);
      const trashed = Object.keys(repo.at(".git/awbs/trash").files());
      assert.ok(trashed.some((path) => path.endsWith("/deps/patch")));
    },
  );
}

sandboxTest("what a command changes in a mounted download stays in its own home", async (world) => {
  const repo = await world.database(PROJECT);
  const setup =
    "mkdir -p ~/go/pkg/mod/a; cd ~/go/pkg/mod; echo 1 > a/one; echo 2 > two; ln -s / b; chmod a-w a";
  const terms = { ...SCOPE, setup, keep: true };
  const list = "cd ~/go/pkg/mod; echo $(cat a/* t*)";
  const { runId } = await runWell(repo, "cd ~/go/pkg/mod; rm two; echo 3 > three", terms);
  assert.ok(!world.place(world.home).has(`homes/${runId}/home/go/pkg/mod/a`));
  assert.equal((await runWell(repo, list, { resume: runId })).output, "1 3\n");
  assert.equal((await runWell(repo, list, terms)).output, "1 2\n");

  // A tool on PATH is opened inside the mount, and takes the place of the layer's link.
  const own = world.place(world.env.HOME).write({ "go/pkg/mod/b/tools/mine": "4\n" });
  const env = { ...world.env, PATH: `${world.env.PATH}:${own.path("go/pkg/mod/b/tools")}` };
  const resume = ["run", "--resume", runId, "--", "sh", "-c", `${list} $(cat b/tools/*)`];
  assert.equal(repo.run("git-awbs", resume, { env }).stdout, "1 3 4\n");
});

sandboxTest(
  "a command can remove each directory of downloads, and a new layer brings it back",
  async (world) => {
    const repo = await world.database(PROJECT);
    const each = (script) => `cd; for place in ${DOWNLOAD_PLACES.home.join(" ")}; do ${script}; done`;
    const setup = `v=$(cat package-lock.json); ${each("mkdir -p $place; touch $place/$v")}`;
    const { runId: resume } = await runWell(repo, each("rm -r $place"), { ...SCOPE, setup, keep: true });
    await runWell(repo, `${each("test ! -e $place")}; mkdir ~/go/pkg/mod`, { resume });
    await repo.land({ "package-lock.json": "2\n" });
    await runWell(repo, each("test -e $place/2"), { resume, refresh: true });
  },
);

sandboxTest("a setup whose downloads went elsewhere serves no run that would lack them", async (world) => {
  const repo = await world.database(PROJECT);
  const own = world.place(world.env.HOME).write({ "go/mine": "" });
  const setup = "mkdir -p ${GOPATH:-~/go}/pkg/mod; echo got > ${GOPATH:-~/go}/pkg/mod/a";
  const terms = { ...SCOPE, setup };
  await runWell(repo, "cat ~/go/pkg/mod/a", { ...terms, allowWrite: [own.path("go")] });
  await runWell(repo, "true", { ...terms, env: ["GOPATH=/tmp"] });
  assert.equal((await runWell(repo, "cat ~/go/pkg/mod/a", terms)).output, "got\n");
});

sandboxTest("a setup gets the paths that are opened with a tilde, and its key has them", async (world) => {
  const repo = await world.database(PROJECT);
  world.place(world.env.HOME).write({ "go/mine": "mine\n" });
  const setup = "mkdir deps; cat ~/go/mine > deps/stamp || echo unseen > deps/stamp";
  const stampWith = (...flags) =>
    repo.awbs("run", "--read=.", "--setup", setup, ...flags, "--", "cat", "deps/stamp").stdout;
  assert.deepEqual([stampWith("--allow-read=~/go"), stampWith()], ["mine\n", "unseen\n"]);
});

sandboxTest("a variable of --env shapes only the layer of the runs that pass it", async (world) => {
  const repo = await world.database({
    ...PROJECT,
    "setup.sh": `${STAMP}; echo "$FLAVOUR$CFLAGS" >> deps/stamp`,
  });
  const stampWith = (setup, env, more) => stampOf(repo, { setup, env, ...more });
  const plain = await stampWith("sh setup.sh", ["FLAVOUR=mint", "AGENT_KEY=first-key"]);
  assert.doesNotMatch(plain, /mint/);
  assert.equal(await stampWith("sh setup.sh", ["AGENT_KEY=second-key"]), plain);
  for (const [setup, name, more] of [
    ["sh setup.sh", "CFLAGS"],
    ["export FLAVOUR; sh setup.sh", "FLAVOUR"],
    ["sh setup.sh", "FLAVOUR", { noSandbox: true }],
  ]) {
    assert.match(await stampWith(setup, [`${name}=mint`], more), /mint/);
    assert.match(await stampWith(setup, [`${name}=lime`], more), /lime/);
    assert.doesNotMatch(await stampWith(setup, [], more), /mint|lime/);
  }
  const { hint } = await refusal("E_SETUP_FAILED", stampWith("false", ["FLAVOUR=mint"]));
  assert.match(hint, /did not get FLAVOUR from --env/);
});

sandboxTest("a command gets the addresses of Cargo's registries, and no other setting", async (world) => {
  const mirror =
    '[source.crates-io]\nreplace-with = "m"\n\n[registries.m]\nindex = "https://m.example.test/"\n';
  const settings = `${mirror.replace("//", "//me:first-token@")}token = "second-token"\n[env]\nA = "b"\n`;
  world.place(world.env.HOME).write({ ".cargo/config.toml": settings });
  world.env.CARGO_REGISTRIES_OURS_INDEX = "ssh://git@ours.example.test/";
  const repo = await world.database(PROJECT);
  const terms = { ...SCOPE, setup: "mkdir ~/.cargo/registry" };
  assert.equal(
    (await runWell(repo, "cat ~/.cargo/config.toml", terms)).output,
    `${mirror}\n[registries.ours]\nindex = "ssh://git@ours.example.test/"\n`,
  );
});

sandboxTest("registry settings reach the setup, and its tokens never reach an agent", async (world) => {
  const npmrc =
    "registry=https://registry.example.test/\r\n//registry.example.test/:_authToken=first-token\r\n//b.example.test/:_authToken=${B_TOKEN}\n";
  world.place(world.env.HOME).write({ ".npmrc": npmrc });
  Object.assign(world.env, {
    B_TOKEN: "second-token",
    PIP_INDEX_URL: "https://me:third-token@pip.example.test/",
  });
  const repo = await world.database(PROJECT);
  const seen = "(cat ~/.npmrc; echo $B_TOKEN $PIP_INDEX_URL)";
  const setup = `mkdir -p deps ~/.cargo/registry; echo crate > ~/.cargo/registry/a; ${seen} | grep -o -e -token -e example.test | sort | uniq -c > deps/stamp`;
  const counts = (output) => output.trim().split(/\s+/).join(" ");
  const agent = `cat deps/stamp ~/.cargo/registry/a; ! (env; cat ~/.npmrc) 2>/dev/null | grep example.test`;
  assert.equal(
    counts((await runWell(repo, agent, { ...SCOPE, setup })).output),
    "3 -token 4 example.test crate",
  );

  await repo.db.setPolicy({ preset: "dev", setup: `${setup}; :` });
  assert.equal(
    counts((await runWell(repo, agent, { ...SCOPE, preset: "dev" })).output),
    "2 example.test crate",
  );
  const { message } = await refusal(
    "E_SETUP_FAILED",
    stampOf(repo, { setup: `mkdir deps; ${seen} > deps/stamp` }),
  );
  assert.match(message, /token of yours into deps\/stamp/);
  const failed = await refusal("E_SETUP_FAILED", stampOf(repo, { setup: `${seen}; false` }));
  assert.doesNotMatch(failed.message, /(first|second|third)-token/);
});

sandboxTest(
  "the default preset brings its setup, history, lock and profile to runs and checks",
  async (world) => {
    world.env.OPENAI_API_KEY = "made-up";
    const repo = await world.database({
      ...PROJECT,
      "setup.sh": "mkdir deps; sh helper.sh",
      "helper.sh": "echo good > deps/stamp",
    });
    const flags = ["--read=.", "--setup=sh setup.sh", "--history", "--lock", "--profile=codex"];
    repo.ok("policy", "set", "--preset=dev", ...flags, "--default-preset=dev");
    await repo.db.addCheck({
      name: "deps",
      command: ["sh", "-c", 'grep good deps/stamp && test -z "$OPENAI_API_KEY" && touch lib/x.o'],
    });

    // Work that has not landed can spoil only a layer of its own.
    const spoiling = { "helper.sh": "echo bad > deps/stamp", "package-lock.json": "2\n" };
    await refusal("E_CHECK_FAILED", repo.land(spoiling));
    await repo.land({ "package-lock.json": "2\n" });

    const script =
      "cat deps/stamp; git log --format=%s | tail -1; echo $OPENAI_API_KEY; ! touch lib/x.o 2>/dev/null";
    assert.equal((await runWell(repo, script, { write: ["src"] })).output, "good\nStart\nmade-up\n");
    assert.equal((await runWell(repo, "ls", { write: ["src"], noPreset: true })).output, "src\n");
    const { changesetId: from } = await runWell(repo, "echo 1 > src/a.txt", { write: ["src"] });
    assert.deepEqual((await repo.view({ from })).view.scope.write, ["src"]);
    await repo.db.verifyLedger({ deep: true });
  },
);

test("the policy keeps its default preset whole, and opens nothing outside the repository", async (world) => {
  const repo = await world.database();
  await refusal("E_NOT_FOUND", repo.db.setPolicy({ defaultPreset: "dev" }));
  await refusal("E_USAGE", repo.db.setPolicy({ preset: "dev", profile: ["./mine.json"] }));
  await refusal("E_USAGE", repo.db.setPolicy({ preset: "dev", allowHost: ["localhost:1"] }));
  await repo.db.setPolicy({ preset: "dev", read: ["docs"], defaultPreset: "dev" });
  assert.deepEqual((await repo.view({ write: ["src"] })).view.scope.read, ["docs"]);
  await refusal("E_NOT_FOUND", repo.db.setPolicy({ removePreset: ["dev"] }));
  const { policy } = await repo.db.setPolicy({ removePreset: ["dev"], clear: ["default-preset"] });
  assert.deepEqual([policy.presets, policy.defaultPreset], [{}, undefined]);
});

sandboxTest("an ordinary user's setup may leave read-only directories", async (world) => {
  const repo = await world.database(PROJECT);
  const setup =
    "mkdir -p deps ~/go/pkg/mod; echo a > deps/a; echo b > ~/go/pkg/mod/b; chmod -R a-w deps ~/go";
  const ids = asOrdinaryUser(world);
  const command = ["sh", "-c", "cat deps/a ~/go/pkg/mod/b"];
  const { stdout, stderr } = repo.run(
    "git-awbs",
    ["run", "--read=.", "--setup", setup, "--", ...command],
    ids,
  );
  assert.equal(stdout, "a\nb\n", stderr);
});

test("the key of a large tree is the same whether it is worked out anew or from the last tree", async (world) => {
  const many = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`big/${index}`, ""]));
  const place = world.repository({ ...many, "a/package.json": "1", "secrets/package.json": "1" });
  const repo = await Repository.open(place.dir, { env: world.env, onProgress() {} });
  world.onDispose(() => repo.close());
  const rules = { read: [], write: ["."], readGlob: [], writeGlob: [], hide: ["/secrets/"] };
  const key = () =>
    sourcesKey(repo, place.git("rev-parse", "HEAD^{tree}"), rules, { command: "true", keyPaths: [] }, "");
  const keys = [await key()];
  for (const files of [
    { "secrets/package.json": "2", "big/1": "x" },
    { "b/go.mod": "" },
    { "a/package.json": null },
  ]) {
    place.commit(files);
    keys.push(await key());
    assert.ok(place.has(".git/awbs/cache/setup-sources"));
    place.write({ ".git/awbs/cache/setup-sources": null });
    assert.equal(await key(), keys.at(-1));
  }
  assert.deepEqual([keys[0] === keys[1], new Set(keys).size], [true, 3]);
});

sandboxTest("a refresh sets up again for another runtime", async (world) => {
  const tools = world.place(world.freshPath("tools"));
  const install = (version) => tools.write({ "bin/ruby": { executable: `#!/bin/sh\necho ${version}\n` } });
  world.usePrograms(install("3.1").path("bin"));
  const repo = await world.database(PROJECT);
  const ws = await repo.view({ ...SCOPE, setup: "mkdir deps && ruby > deps/version" });
  install("3.1.1");
  assert.ok((await repo.db.refreshView({ workspace: ws.dir })).setup);
  assert.equal(ws.read("deps/version"), "3.1.1\n");
});

sandboxTest("a refresh sets up again when the lock file has changed, and only then", async (world) => {
  const repo = await world.database(PROJECT);
  const setup = `grep -qv broken package-lock.json && ${STAMP} && cp package-lock.json deps`;
  const ws = await repo.view({ ...SCOPE, setup });
  const refreshAfter = async (files) => {
    await repo.land(files);
    return (await repo.db.refreshView({ workspace: ws.dir })).warnings;
  };
  const stamp = ws.write({ "src/b.txt": "mine\n" }).read("deps/stamp");
  await repo.db.pruneViews({ caches: true });
  assert.deepEqual([await refreshAfter({ "src/a.txt": "new\n" }), ws.read("deps/stamp")], [[], stamp]);
  const [failure] = await refreshAfter({ "package-lock.json": "broken\n" });
  assert.deepEqual([failure.code, ws.read("deps/stamp")], ["E_SETUP_FAILED", stamp]);
  await refreshAfter({ "package-lock.json": "2\n" });
  assert.equal(ws.read("deps/package-lock.json"), "2\n");
  const { changes, violations } = await repo.db.collect({ workspace: ws.dir });
  assert.deepEqual([changes.map(({ path }) => path), violations], [["src/b.txt"], []]);
});
