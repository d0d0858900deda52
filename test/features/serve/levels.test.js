// One story with every kind of entry, told at the levels where another process signs.
import assert from "node:assert/strict";
import { clientOf, controllerToken, sealCheaply, startSession } from "../../support/authority.js";
import { test } from "../../support/suite.js";

async function useEveryOperation(repo, reopen) {
  const { db } = repo;
  repo.write({ "src/a.txt": "committed\n" }).git("add", "src");
  const committed = await db.commit({ message: "Commit" });
  assert.equal(committed.checkout, "updated");
  repo.git("switch", "--quiet", "-c", "side");
  repo.commit({ "lib/one.txt": "1\n" });
  repo.commit({ "lib/two.txt": "2\n" });
  repo.git("switch", "--quiet", "main");
  await db.adopt({ revision: "side" });
  await db.revert({ changesetId: committed.changesetId });
  assert.deepEqual([repo.read("src/a.txt"), repo.read("lib/two.txt")], ["a\n", "2\n"]);

  await db.setPolicy({ readOnly: ["docs"] });
  await db.setSummary({ path: "README.md", text: "The first page" });
  const { taskId } = await db.openTask({ goal: "Try everything" });
  await db.closeTask({ taskId });
  const workspace = (await repo.view({ write: ["src"] })).write({ "src/b.txt": "edited\n" });
  await db.apply({ workspace: workspace.dir });
  const { viewId } = await db.refreshView({ workspace: workspace.dir });
  await db.revokeView({ viewId });
  await db.setPolicy({ protectedBranch: "trunk" });
  const checkpoint = repo.world.freshPath("checkpoint");
  await db.checkpointLedger({ out: checkpoint });
  await db.cleanRebuild();
  repo.db = await reopen();
  assert.equal((await repo.land({ "src/b.txt": "after the rebuild\n" })).checkout, "updated");
  assert.equal(repo.read("src/b.txt"), "after the rebuild\n");
  await repo.db.verifyLedger({ deep: true, checkpoint });
}

test("every operation works through a session", async (world) => {
  const repo = await world.database();
  await sealCheaply(repo);
  await startSession(repo);
  const open = () => repo.open({ controllerToken });
  repo.db = await open();
  await useEveryOperation(repo, open);
});

test("every operation works through a service", async (world) => {
  const service = await world.database();
  const { socket } = await service.db.serveAuthority({ socket: world.freshPath("socket") });
  const client = await clientOf(service, socket);
  await useEveryOperation(client, () => client.open({ home: client.home }));
  assert.equal(service.trusted("src/b.txt"), "after the rebuild\n");
});
