// Against a real Gitea. `npm run test:hosts` runs it.
import assert from "node:assert/strict";
import { eventually, Gitea, GITEA } from "../support/gitea.js";
import { findingCodes, follow } from "../support/hooks.js";
import { test } from "../support/suite.js";
import { cloned } from "../support/team.js";

async function hosted(world, protection) {
  const host = await Gitea.start(world, ["owner", "colleague"]);
  world.repository().git("push", "--quiet", host.url("owner"), "main");
  await host.project("POST", "/branch_protections", { rule_name: "main", ...protection });
  const cloneAs = (user) => {
    const clone = cloned(world, host.url(user));
    clone.git("config", "user.name", user);
    clone.git("config", "user.email", `${user}@example.invalid`);
    return clone;
  };
  return { host, repo: cloneAs("owner"), colleague: cloneAs("colleague") };
}

const agent = (repo, script, ...options) =>
  repo.ok("run", "--write", "src", "--apply", ...options, "--", "sh", "-c", script);

test.needs(
  "gitea",
  GITEA,
  "one person works by pull request beside a colleague who uses plain Git",
  async (world) => {
    const { host, repo, colleague } = await hosted(world, { enable_push: false });
    const commitsOf = async (number) =>
      (await host.project("GET", `/pulls/${number}/commits`)).map(({ sha }) => sha);
    repo.ok("init", "--follow", "origin/main");
    const first = agent(repo, "echo draft >src/a.txt", "--label", "greeting", "-m", "Draft the greeting");
    follow(repo, first.hint, "git push");
    const number = await host.openPullRequest("owner", first.branch);

    const second = agent(
      repo,
      "sed -i s/draft/final/ src/a.txt",
      "--branch",
      first.branch,
      "-m",
      "Finish it",
    );
    follow(repo, second.hint, "git push");
    await eventually(async () => (await commitsOf(number)).length === 2);

    colleague.git("switch", "--quiet", "--create", "theirs");
    colleague.commit({ "lib/c.txt": "theirs\n" });
    colleague.git("push", "--quiet", "origin", "theirs");
    await host.merge(await host.openPullRequest("colleague", "theirs"), "merge");
    await host.merge(number, "squash");

    repo.git("pull", "--quiet");
    const squashed = repo.git("rev-parse", "main");
    assert.deepEqual(
      [repo.read("src/a.txt"), repo.read("lib/c.txt"), repo.ok("status").trustedCommit],
      ["final\n", "theirs\n", squashed],
    );
    const [{ commit, changesetIds }, ...others] = repo.ok("db", "audit").upstream.agentWork;
    assert.deepEqual(
      [commit, changesetIds.sort(), others],
      [squashed, [first.changesetId, second.changesetId].sort(), []],
    );
    assert.equal(repo.ok("view", "prune", "--branches").branches[0].deleted, true);

    const next = agent(repo, "echo more >src/b.txt", "--label", "greeting");
    follow(repo, next.hint, "git push");
    assert.deepEqual(await commitsOf(await host.openPullRequest("owner", next.branch)), [next.commit]);
    repo.ok("ledger", "verify", "--deep");
    assert.equal(repo.git("ls-remote", "origin", "refs/awbs/*", "refs/notes/*"), "");
  },
);

test.needs(
  "gitea",
  GITEA,
  "a branch that takes only pull requests refuses a landing once, and the hint works",
  async (world) => {
    const { repo } = await hosted(world, { enable_push: false });
    await world.initialise(repo);
    repo.ok("sync");
    const workspace = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new\n" });
    const { error } = repo.json("apply", "--workspace", workspace.dir);
    assert.match(error.message, /Not allowed to push to protected branch main/);
    assert.equal(error.details.outcome, undefined);
    follow(repo, error.hint, "git awbs policy set --follow");
    follow(repo, repo.ok("apply", error.details.changesetId).hint, "git push");
    assert.deepEqual(await findingCodes(repo), []);
  },
);

test.needs(
  "gitea",
  GITEA,
  "a chain is shared over HTTPS through a branch that requires signed commits",
  async (world) => {
    const { host, repo, colleague } = await hosted(world, {
      enable_push: true,
      require_signed_commits: true,
    });
    await world.initialise(repo);
    repo.ok("sync");
    const workspace = (await repo.view({ write: ["src"] })).write({ "src/a.txt": "new\n" });
    assert.match(repo.json("apply", "--workspace", workspace.dir).error.message, /unverified commit/);

    const register = async (db, user) => {
      const { sshKey, email } = await db.sshKey();
      assert.equal(email, `${user}@example.invalid`);
      await host.registerSigningKey(
        user,
        sshKey,
        async (giteaToken) => (await db.sshKey({ giteaToken })).signature,
      );
    };
    await register(repo.db, "owner");
    const { commit } = repo.ok("apply", "--workspace", workspace.dir);
    assert.equal((await host.project("GET", `/git/commits/${commit}`)).commit.verification.verified, true);

    colleague.db = await colleague.open({ env: { ...world.env, AWBS_HOME: world.freshPath("home") } });
    await repo.db.addKey({ publicKey: (await colleague.db.join({ trust: repo.chainId })).publicKey });
    await colleague.db.sync();
    await register(colleague.db, "colleague");
    await colleague.land({ "src/b.txt": "theirs\n" });
    repo.git("pull", "--quiet");
    assert.equal(repo.read("src/b.txt"), "theirs\n");
    assert.deepEqual(await findingCodes(repo), []);
  },
);
