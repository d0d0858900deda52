// Workspaces when the repository is copied or restored, and when their owner was in another container.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { processName } from "../../../dist/system/process-identity.js";
import { sandboxTest } from "../../support/running.js";
import { test } from "../../support/suite.js";
import { refusal } from "../../support/world.js";

const ELSEWHERE = processName().replace(/[^_]+$/, "faraway0");

const recordFiles = (repo) =>
  fs.readdirSync(repo.path(".git/awbs/workspaces")).map((name) => repo.path(".git/awbs/workspaces", name));

function editRecords(repo, edit) {
  for (const file of recordFiles(repo))
    fs.writeFileSync(file, JSON.stringify(edit(JSON.parse(fs.readFileSync(file, "utf8")))));
}

const AGES = {
  "this version": () => undefined,
  "version 0.1.0": (repo) => editRecords(repo, ({ database: _, ...record }) => record),
};

for (const [version, age] of Object.entries(AGES)) {
  test(`a copy of the repository leaves the original's workspaces alone (records of ${version})`, async (world) => {
    const repo = await world.database();
    const beside = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "landed" });
    const inHome = await repo.view({ write: ["lib"], out: undefined });
    await repo.db.apply({ workspace: beside.dir });
    await repo.db.revokeView({ viewId: inHome.view.viewId });
    age(repo);
    const copy = world.place(world.freshPath("copy"));
    repo.run("cp", ["-a", repo.dir, copy.dir]);

    assert.deepEqual(copy.ok("view", "prune").removed, []);
    assert.equal(copy.json("view", "remove", "--workspace", beside.dir).error.code, "E_WORKSPACE");
    assert.equal(copy.ok("view", "remove", inHome.view.viewId).workspace, null);
    assert.ok(beside.has("src/a.txt") && inHome.has("lib/c.txt"));
    assert.equal(repo.ok("view", "prune").removed.length, 2);
  });

  test(`a repository and its home restored elsewhere apply their workspaces (records of ${version})`, async (world) => {
    const repo = await world.database();
    const inHome = (await repo.view({ write: ["src"], out: undefined })).write({ "src/a.txt": "home" });
    const inside = (await repo.view({ write: ["lib"], out: repo.path("ws") })).write({ "lib/c.txt": "in" });
    age(repo);
    const disk = world.place(world.freshPath("disk"));
    fs.mkdirSync(disk.dir);
    repo.run("cp", ["-a", repo.dir, world.home, disk.dir]);
    await repo.db.close();
    for (const old of [repo.dir, world.home]) fs.rmSync(old, { recursive: true });
    world.env.AWBS_HOME = disk.path(basename(world.home));
    const restored = disk.at(basename(repo.dir));

    const workspace = join(world.env.AWBS_HOME, "workspaces", inHome.view.viewId);
    assert.ok(restored.ok("view", "list").views.some((view) => view.workspace === workspace));
    restored.ok("apply", "--workspace", workspace);
    restored.ok("apply", "--workspace", basename(inside.dir));
    assert.deepEqual([restored.read("src/a.txt"), restored.read("lib/c.txt")], ["home", "in"]);
  });
}

test("a copy of a repository that has moved leaves its workspaces alone too", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  await repo.db.revokeView({ viewId: ws.view.viewId });
  await repo.db.close();
  const [moved, copy] = ["moved", "copy"].map((name) => world.place(world.freshPath(name)));
  fs.renameSync(repo.dir, moved.dir);
  moved.ok("ledger", "verify");
  moved.run("cp", ["-a", moved.dir, copy.dir]);
  assert.deepEqual([copy.ok("view", "prune").removed, moved.ok("view", "prune").removed.length], [[], 1]);
});

test("a copy owns the workspace that was copied inside it", async (world) => {
  const repo = await world.database();
  (await repo.view({ write: ["src"], out: repo.path("ws") })).write({ "src/a.txt": "work" });
  const copy = world.place(world.freshPath("copy"));
  repo.run("cp", ["-a", repo.dir, copy.dir]);
  copy.ok("apply", "--workspace", "ws");
  assert.equal(copy.ok("view", "prune").removed[0].workspace, copy.path("ws"));
  assert.deepEqual(
    [copy.has("ws"), repo.read("ws/src/a.txt"), repo.read("src/a.txt")],
    [false, "work", "a\n"],
  );
});

test("an owner in another container lives while it beats, and is dead after a silence", async (world) => {
  const repo = await world.database();
  const ws = await repo.view({ write: ["src"] });
  editRecords(repo, (record) => ({ ...record, runner: ELSEWHERE }));
  const [file] = recordFiles(repo);
  const beats = setInterval(() => fs.utimesSync(file, new Date(), new Date()), 20);
  await refusal("E_LOCKED", repo.db.removeView({ workspace: ws.dir })).finally(() => clearInterval(beats));

  // It died a moment short of the silence, while it made a view that was never signed.
  const unsigned = { runner: undefined, creator: ELSEWHERE, viewId: crypto.randomUUID() };
  editRecords(repo, (record) => ({ ...record, ...unsigned }));
  fs.utimesSync(file, new Date(), new Date(Date.now() - 14_500));
  const { view } = await repo.view({ write: ["lib"], out: ws.dir });
  assert.match(view.warnings[0].message, /interrupted/);
  assert.ok(ws.has("lib/c.txt"));
});

sandboxTest("removal empties a mount point, and enters no mount inside a workspace", async (world) => {
  const repo = await world.database();
  world.place().write({ "precious/file": "kept" });
  const script = `mkdir ../volume && mount -t tmpfs none ../volume
    for round in 1 2; do
      git awbs view create --write src --out ../volume >&2; echo work > ../volume/src/new
      git awbs view remove --force --workspace ../volume >&2; ls -A ../volume
    done
    git awbs view create --write src --out ../ws >&2; mkdir ../ws/data; mount --bind ../precious ../ws/data
    git awbs view remove --force --discard --workspace ../ws >&2; ls -A ../ws; cat ../precious/file`;
  const { stdout, stderr } = repo.run("unshare", ["-Urm", "sh", "-ec", script]);
  assert.equal(stdout, "data\nkept", stderr);
});

sandboxTest("a workspace with files that nobody may read goes to the trash whole", async (world) => {
  const repo = await world.database();
  const ws = (await repo.view({ write: ["src"] })).write({ "src/shut/deep/work": "work", "src/own": "own" });
  ws.run("sh", ["-c", "mkfifo src/pipe; chmod 0 src/shut/deep src/shut src/own ."]);
  // With no capability, root is held to the modes like any user.
  const remove = (...flags) => {
    const command = ["git-awbs", "view", "remove", "--json", "--workspace", ws.dir, ...flags];
    const words = ["--unshare-user", "--cap-drop", "ALL", "--dev-bind", "/", "/", ...command];
    return JSON.parse(repo.run("bwrap", words).stdout);
  };
  assert.match(remove().error.hint, /view remove --force/);
  const { trash, revoked } = remove("--force", "--discard");
  repo.run("chmod", ["-R", "u+rwX", trash]);
  assert.deepEqual(
    [world.place(trash).read("src/shut/deep/work"), ws.has("."), revoked],
    ["work", false, true],
  );
});
