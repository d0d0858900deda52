// Writes test/fixtures/format-N for the ledger format of this build: a database that uses each type of entry and each term.
// Every later version must accept it as it is, so a released format's fixture is never written again.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LEDGER_VERSION } from "../dist/format/types.js";
import { BUILD, propose } from "../test/support/checks.js";
import { PROJECT } from "../test/support/programs.js";
import { cloned, landWith } from "../test/support/team.js";
import { SAMPLE, World } from "../test/support/world.js";

const target = join(PROJECT, `test/fixtures/format-${LEDGER_VERSION}`);
if (existsSync(target))
  throw new Error(`${target} exists. Delete it first, unless that format has been released.`);

const LINES = "1\n2\n3\n4\n5\n6\n";

async function usePolicyAndSummaries({ db }) {
  await db.setPolicy({ hidden: ["*.pem"], readOnly: ["/README.md"] });
  await db.setPolicy({ preset: "dev", read: ["."], setup: "true", history: true, profile: ["codex"] });
  await db.addCheck({ name: "build", command: ["sh", "-c", BUILD], paths: ["/lib/"], timeout: "5m" });
  await db.setSummary({ path: "src/红楼梦.md", text: "贾府" });
  await db.setSummary({ path: "src/b.txt", text: "It moves" });
}

async function useViews(repo) {
  const { db } = repo;
  const { taskId } = await db.openTask({ goal: "Write the guide" });
  await db.citeTask({ taskId, paths: ["README.md"] });
  const terms = { read: ["docs"], write: ["src"], task: taskId, step: "one", label: "wide", mode: "lenient" };
  const { dir: workspace } = (
    await repo.view({ ...terms, ttl: "36500d", maxFiles: 9, maxBytes: 9999 })
  ).write({
    "src/b.txt": null,
    "src/moved.txt": SAMPLE["src/b.txt"],
    "docs/dropped": "out of scope\n",
  });
  await db.grantView({ workspace, write: ["notes"] });
  await landWith(repo, {}, { "out/draft": "draft\n" }, { map: ["out/draft=book/01.md"] });
  await db.refreshView({ workspace });
  const { viewId } = await db.apply({ workspace, meta: { model: "none" } });
  await db.revokeView({ viewId, reason: "It has landed" });
  await db.closeTask({ taskId, note: "Done" });
  await db.rejectChangeset({ changesetId: await propose(repo, { no: "no\n" }), reason: "Not wanted" });
}

async function useChecksAndMerges(repo) {
  const { db } = repo;
  const changesetIds = [
    await propose(repo, { "lib/def": "def one\n", "src/lines": `top\n${LINES}` }),
    await propose(repo, { "lib/use": "use one\n", "src/lines": `${LINES}end\n` }, { isolation: "merge" }),
  ];
  await db.apply({ changesetIds });
  const { changesetId } = await landWith(repo, {}, { "lib/bad": "BAD\n" }, { skipChecks: "An emergency" });
  await db.revert({ changesetId });
  await db.run({ write: ["src"], apply: true, command: ["touch", "src/run"] });
}

async function useBranches(repo) {
  await landWith(repo, { branch: "work" }, { "src/work": "on a branch\n" });
  await repo.db.adopt({ revision: "work" });
  repo.write({ "src/own": "mine\n" }).git("add", "src/own");
  await repo.db.commit({ message: "My own" });
  await landWith(repo, { branch: "unpublished" }, { "src/absent": "in no clone\n" });
}

async function useUpstream(world, repo) {
  const host = cloned(world, repo.dir);
  repo.git("remote", "add", "origin", host.dir);
  repo.git("fetch", "--quiet");
  await repo.db.setPolicy({ follow: "origin/main" });
  host.commit({ "src/upstream": "from the host\n" });
  repo.git("pull", "--quiet", "origin", "main");
  await repo.db.setPolicy({ clear: ["follow"] });
  repo.git("remote", "remove", "origin");
}

async function useKeys({ db }) {
  const publicKey = "ea4e727909367159a9556916519525450407172608351f1ed2fa4378429fa91a";
  await db.addKey({ publicKey, label: "laptop" });
  await db.revokeKey({ publicKey });
  return (await db.rotateKey()).publicKey;
}

const world = new World();
try {
  const repo = await world.database({ ...SAMPLE, "src/lines": LINES, "src/红楼梦.md": "第一回\n" });
  for (const use of [usePolicyAndSummaries, useViews, useChecksAndMerges, useBranches]) await use(repo);
  await useUpstream(world, repo);
  const publicKey = await useKeys(repo);
  const pending = (await repo.view({ write: ["docs"] })).write({ "docs/guide.md": "pending\n" });
  await repo.db.collect({ workspace: pending.dir, message: "Pending" });
  await repo.db.close();
  repo.ok("db", "clean-rebuild");

  const { chainId, entries, entryHash } = repo.ok("ledger", "verify", "--deep");
  const expected = { chainId, entries, entryHash, tree: repo.git("rev-parse", "main^{tree}") };
  mkdirSync(target);
  const refs = ["main", "--glob=refs/awbs/*", "--glob=refs/notes/*"];
  repo.git("bundle", "create", "--quiet", join(target, "repository.bundle"), ...refs);
  copyFileSync(join(world.home, "keys", chainId, `${publicKey}.json`), join(target, "key.json"));
  writeFileSync(join(target, "expected.json"), `${JSON.stringify(expected, null, 2)}\n`);
} finally {
  await world.dispose();
}
