import assert from "node:assert/strict";
import { runWell, sandboxTest } from "../../support/running.js";
import { SAMPLE } from "../../support/world.js";

sandboxTest("the sandbox hides every copy of the database that git-awbs made or knows of", async (world) => {
  const top = world.place().write({ "beside/note": "seen\n" });
  const source = world.repository({ ...SAMPLE, "secrets/key": "TOPSECRET\n" });
  top.git("clone", "--quiet", "--mirror", source.dir, "lender.git");
  top.git("clone", "--quiet", "--reference", "lender.git", source.dir, "own");
  const repo = await world.initialise(top.at("own"));
  for (const name of ["shared.git", "push only.git", "short.git"])
    top.git("clone", "--quiet", "--bare", source.dir, name);
  source.git("worktree", "add", "--quiet", top.path("linked"));
  repo.git("remote", "set-url", "--push", "origin", `file://${top.path("push%20only.git")}`);
  repo.git("config", `url.${top.dir}/.insteadOf`, "here:");
  repo.git("remote", "add", "rewritten", "here:short");
  repo.git("remote", "add", "shared", "../shared.git");
  repo.ok("sync", "shared");
  top.git("clone", "--quiet", "shared.git", "joined");
  top.at("joined").ok("join");
  repo.ok("db", "clean-rebuild");

  const script = `cd ${top.dir}; cat beside/note; find . -path ./own -prune -o '(' -name key -o -name HEAD ')' -print`;
  const { output } = await runWell({ db: await repo.open() }, script, {
    write: ["src"],
    allowRead: [top.dir],
  });
  assert.equal(output, "seen\n");
});

sandboxTest(
  "a crowd of workspaces is hidden with one rule, and what lies beside them stays",
  async (world) => {
    const repo = await world.database();
    const top = world.place().write({ "jobs/tool/note": "seen\n" });
    const create = (_, index) =>
      repo.db.createView({ write: ["lib"], noGit: true, out: top.path(`jobs/${index}/ws`) });
    await Promise.all(Array.from({ length: 110 }, create));
    const script = `cd ${top.dir}/jobs; ls; cat tool/note`;
    assert.equal(
      (await runWell(repo, script, { write: ["src"], allowRead: [top.dir] })).output,
      "tool\nseen\n",
    );
  },
);
