import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { printed, runWell, sandboxTest } from "../support/running.js";
import { test } from "../support/suite.js";

const SCOPE = { write: ["src"] };

sandboxTest("a tool starts through links and interpreters in the home directory", async (world) => {
  const home = world.place(world.env.HOME);
  const venv = home.path(".local/share/pipx/venvs/app");
  const python = home.path("pythons/3.12.4/bin/python3");
  mkdirSync(dirname(python), { recursive: true });
  copyFileSync(realpathSync("/bin/sh"), python);
  home.write({
    "pythons/3.12": { link: "3.12.4" },
    "pythons/3.12.4/lib/standard": "standard\n",
    "pythons/notes": "secret\n",
    ".local/share/pipx/venvs/app/bin/python": { link: home.path("pythons/3.12/bin/python3") },
    ".local/share/pipx/venvs/app/lib/package": "package\n",
    ".local/share/pipx/venvs/app/bin/app": {
      executable: `#!${venv}/bin/python\ncat ${venv}/lib/package ~/pythons/3.12/lib/standard\n`,
    },
    ".local/bin/app": { link: `${venv}/bin/app` },
    ".local/bin/wrapper": { executable: `#!/bin/sh\nexec "${home.path("opt/inner")}" "$@"\n` },
    "opt/inner": { executable: "#!/bin/sh\necho inner\n" },
    "scripts/agent": { executable: "#!/bin/sh\napp; wrapper; bash -lc wrapper; ! grep -rs secre[t] ~\n" },
  });
  world.usePrograms(home.path(".local/bin"));
  const { output } = await runWell(await world.database(), "", {
    ...SCOPE,
    command: [home.path("scripts/agent")],
  });
  assert.equal(output, "package\nstandard\ninner\ninner\n");
});

sandboxTest("a PATH that --env gives finds its own tools, and opens nothing else", async (world) => {
  const home = world.place(world.env.HOME).write({
    "versions/2/bin/tool": { executable: "#!/bin/sh\ncat ~/versions/2/lib/version\n" },
    "versions/2/lib/version": "2\n",
    "versions/2/credentials": "secret\n",
    current: { link: "versions/2" },
  });
  const env = [`PATH=${home.path("current/bin")}:${home.dir}:${world.env.PATH}`];
  const script = "tool; ! grep -rs secre[t] ~";
  assert.equal((await runWell(await world.database(), script, { ...SCOPE, env })).output, "2\n");
});

sandboxTest("a link in the repository opens nothing, even from a directory on PATH", async (world) => {
  const home = world.place(world.env.HOME).write({ "private/bin/tool": { executable: "secret\n" } });
  const place = world.repository({ "src/a.txt": "a\n", "bin/tool": { link: home.path("private/bin/tool") } });
  world.usePrograms(place.path("bin"));
  await runWell(await world.initialise(place), "test ! -e ~/private", SCOPE);
});

sandboxTest("a directory on PATH that is itself a link in the repository opens nothing", async (world) => {
  const home = world.place(world.env.HOME).write({ "private/key": "secret\n" });
  const place = world.repository({ "src/a.txt": "a\n", bin: { link: home.path("private") } });
  const given = { ...SCOPE, env: [`PATH=${place.path("bin")}:${world.env.PATH}`] };
  world.usePrograms(place.path("bin"));
  const repo = await world.initialise(place);
  for (const options of [SCOPE, given]) await runWell(repo, "test ! -e ~/private", options);
});

sandboxTest("the view stands at the repository's own path, and a command line may be long", async (world) => {
  const repo = await world.database();
  const words = Array.from({ length: 12_000 }, (_, index) => `${index}`);
  const command = ["sh", "-c", "pwd; ls; echo $#", "sh", ...words];
  assert.equal((await runWell(repo, "", { ...SCOPE, command })).output, `${repo.dir}\nsrc\n12000\n`);
  const out = world.freshPath("out");
  assert.equal((await runWell(repo, `pwd; ls ${out}`, { ...SCOPE, out })).output, `${repo.dir}\nsrc\n`);
});

sandboxTest("--allow-write opens a device", async (world) => {
  const repo = await world.database();
  await runWell(repo, "head -c1 /dev/zero >/dev/null", { ...SCOPE, allowWrite: ["/dev/zero"] });
});

sandboxTest("a command hears signals where env has no GNU flags", async (world) => {
  const repo = await world.database();
  const plain = world.freshPath("env");
  copyFileSync("/usr/bin/env", `${plain}.real`);
  world.place().write({
    "plain-env": { executable: `#!/bin/sh\ncase $1 in --?*) exit 1;; esac\nexec ${plain}.real "$@"\n` },
  });
  const run = `git awbs run --write src --allow-read ${plain}.real -- sh -c 'trap "exit 5" TERM; echo ready; while :; do sleep 0.1; done'`;
  const child = repo.start("unshare", [
    "-Urm",
    "sh",
    "-c",
    `mount --bind ${world.root}/plain-env /usr/bin/env && exec ${run.replace("git awbs", "git-awbs")}`,
  ]);
  await printed(child, "ready");
  child.kill("SIGTERM");
  assert.equal((await child.ended).status, 5);
});

test("where AppArmor stops the sandbox, run and doctor say so", async (world) => {
  const repo = await world.database();
  const refusing = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n";
  world.usePrograms(world.place(world.freshPath("bin")).write({ bwrap: { executable: refusing } }).dir);
  for (const args of [["run", "--write", "src", "--", "true"], ["doctor"]]) {
    const { stdout, stderr } = repo.awbs(...args);
    assert.match(stdout + stderr, /because AppArmor restricts[^]*apparmor_restrict_unprivileged_userns=0/);
  }
});

sandboxTest(
  "a path that is opened in the work tree appears in the view, and is not collected",
  async (world) => {
    const repo = (await world.database()).write({ "src/settings": "mine\n" });
    const options = { ...SCOPE, allowRead: [repo.path("src/settings")] };
    const { output, changes } = await runWell(repo, "cat src/settings", options);
    assert.deepEqual([output, changes], ["mine\n", []]);
  },
);
