// Branches and following, where another process signs and in repositories of other kinds.
import assert from "node:assert/strict";
import { clientOf, controllerToken, startSession } from "../../support/authority.js";
import { findingCodes } from "../../support/hooks.js";
import { CURRENT_GIT } from "../../support/programs.js";
import { test } from "../../support/suite.js";
import { landWith, team } from "../../support/team.js";

async function landsTwoRounds(repo) {
  const first = await landWith(repo, { branch: "work" }, { "src/a.txt": "one\n" });
  const second = await landWith(repo, { branch: "work" }, { "src/a.txt": "two\n" });
  assert.equal(repo.git("rev-list", "main..work"), `${second.commit}\n${first.commit}`);
  await repo.db.verifyLedger({ deep: true });
}

test("a client of a service lands on a branch that the service does not have", async (world) => {
  const service = await world.database();
  const { socket } = await service.db.serveAuthority({ socket: world.freshPath("socket") });
  const client = await clientOf(service, socket);
  await landsTwoRounds(client);
  assert.equal(service.git("branch", "--list", "work"), "");
  await service.db.verifyLedger({ deep: true });
});

test("a pull works while a session holds the key, and the next view records it", async (world) => {
  const { colleague, repo } = await team(world);
  await startSession(repo);
  const commit = colleague.publish({ "lib/c.txt": "theirs\n" });
  assert.equal(repo.run("git", ["pull", "--quiet"]).stderr, "");
  assert.deepEqual([repo.ok("status").branch, await findingCodes(repo)], ["current", []]);
  repo.db = await repo.open({ controllerToken });
  await landsTwoRounds(repo);
  assert.equal(repo.git("rev-parse", "refs/awbs/trusted"), commit);
});

test("a bare repository whose user has no name lands on a branch", async (world) => {
  const bare = world.place(world.freshPath("bare"));
  world.place().git("clone", "--quiet", "--bare", world.repository().dir, bare.dir);
  world.place().git("config", "--global", "--remove-section", "user");
  await landsTwoRounds(await world.initialise(bare));
});

test.needs(
  "a current Git",
  CURRENT_GIT,
  "SHA-256 and reftable repositories land on a branch",
  async (world) => {
    world.usePrograms(CURRENT_GIT);
    await landsTwoRounds(
      await world.database(undefined, { init: ["--object-format=sha256", "--ref-format=reftable"] }),
    );
  },
);
