import assert from "node:assert/strict";
import { ledgerOf, published, writerOf } from "../../support/remotes.js";
import { team } from "../../support/team.js";
import { SAMPLE } from "../../support/world.js";
import { assertHealthy, EDITED, EDITS } from "./common.js";

/** The remote is another machine's business, so the fault stops short of it. */
function spareRemote(repo) {
  for (const side of ["receive", "upload"])
    repo.git("config", `remote.origin.${side}pack`, `env -u LD_PRELOAD git ${side}-pack`);
  return repo;
}

async function following(world, { init }) {
  if (init.length > 0) world.env.GIT_DEFAULT_REF_FORMAT = "reftable";
  const { repo, colleague } = await team(world);
  return { repo: spareRemote(repo), colleague };
}

async function assertFollows(repo, commit, files) {
  assert.deepEqual(
    [repo.git("rev-parse", "main", "refs/awbs/trusted"), repo.files()],
    [`${commit}\n${commit}`, files],
  );
  await assertHealthy(repo, { checkout: "none" });
}

const upstreamEntries = async ({ db }) =>
  (await db.log()).entries.filter(({ type }) => type === "upstream").length;

export const scenarios = {
  async sync(world, options) {
    const repo = spareRemote(await published(world, SAMPLE, options));
    await (await writerOf(repo)).land(EDITS);
    const check = async () => {
      await repo.db.sync();
      assert.deepEqual([ledgerOf(repo), repo.files()], [ledgerOf(repo.bare), EDITED]);
      await assertHealthy(repo);
    };
    return { repo, args: ["sync"], check };
  },

  async "apply through a remote"(world, options) {
    const repo = spareRemote(await published(world, SAMPLE, options));
    const ws = (await repo.view({ write: ["src"] })).write(EDITS);
    const check = async (answer) => {
      const { replayed } = await repo.db.apply({ workspace: ws.dir });
      assert.ok(replayed || !answer?.ok);
      assert.deepEqual(
        [(await repo.db.status()).entries, ledgerOf(repo), repo.files()],
        [3, ledgerOf(repo.bare), EDITED],
      );
      await assertHealthy(repo);
    };
    return { repo, args: ["apply", "--workspace", ws.dir], check };
  },

  async "sync while following"(world, options) {
    const { repo, colleague } = await following(world, options);
    const commit = colleague.publish(EDITS);
    const check = async (answer) => {
      if (answer?.ok) assert.equal(await upstreamEntries(repo), 1);
      await repo.db.sync();
      assert.equal(await upstreamEntries(repo), 1);
      await assertFollows(repo, commit, EDITED);
    };
    return { repo, args: ["sync"], check };
  },

  async "sync --accept-rewrite"(world, options) {
    const { repo, colleague } = await following(world, options);
    const withdrawn = colleague.publish({ withdrawn: "soon\n" });
    await repo.db.sync();
    colleague.git("reset", "--quiet", "--hard", "HEAD~");
    const commit = colleague.commit(EDITS);
    colleague.git("push", "--quiet", "--force");
    const check = async () => {
      await repo.db.sync({ acceptRewrite: true });
      assert.equal(await upstreamEntries(repo), 2);
      assert.equal(
        repo.git("branch", "--list", "--format=%(objectname)", "awbs/before-rewrite-*"),
        withdrawn,
      );
      await assertFollows(repo, commit, EDITED);
    };
    return { repo, args: ["sync", "--accept-rewrite"], check };
  },

  async "run while following"(world, options) {
    const { repo, colleague } = await following(world, options);
    const commit = colleague.publish(EDITS);
    repo.git("fetch", "--quiet");
    const command = ["cp", "src/a.txt", "copy"];
    const check = async (answer) => {
      const landings = async () => (await repo.db.log()).entries.filter(({ type }) => type === "apply");
      if (answer) assert.equal((await landings()).length, answer.ok ? 1 : 0, JSON.stringify(answer));
      if ((await landings()).length === 0)
        await repo.db.run({ read: ["src"], write: ["copy"], apply: true, command });
      if (answer?.checkout === "behind") await repo.db.checkout();
      await assertFollows(repo, commit, EDITED);
      const branches = repo.git("branch", "--list", "--format=%(refname)", "awbs/*").split("\n");
      assert.deepEqual(branches.map((ref) => repo.run("git", ["show", `${ref}:copy`]).stdout).sort(), [
        "",
        "new\n",
      ]);
    };
    return { repo, args: ["run", "--read", "src", "--write", "copy", "--apply", "--", ...command], check };
  },
};
