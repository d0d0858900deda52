// Several processes act on one database at random, beside a user with ordinary Git commands. One of them is killed, and
// comes back under another host name. All that they saw must fit a serial replay of the ledger on a plain model.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { addCheck } from "../support/checks.js";
import { CAN_RENAME_HOST, onHost } from "../support/other-host.js";
import { which } from "../support/programs.js";
import { seeded, seeds } from "../support/random.js";
import { HAS_SANDBOX } from "../support/running.js";
import { test } from "../support/suite.js";
import { team } from "../support/team.js";
import { World } from "../support/world.js";
import { IN_LFS, LOCK, rendered, START, withEdits, WORKERS } from "./model/files.js";
import { replay } from "./model/replay.js";
import { User } from "./model/user.js";

const ROUNDS = 7;
const WORKER = fileURLToPath(new URL("model/worker.js", import.meta.url));

/** Landings go straight to the authority, through the queue, or to branches while main follows a host. */
const MODES = (process.env.MODES ?? "direct,checked,following").split(",");

async function setUp(world, mode) {
  world.place().git("lfs", "install", "--skip-repo");
  if (mode === "following") return team(world, undefined, rendered(START));
  const repo = await world.database(rendered(START));
  if (mode === "checked") await addCheck(repo, "! grep -rx BAD --exclude-dir=.git .");
  return { repo };
}

/** The colleague moves the host's main a few times. `published` gets the files of each commit. */
async function publish(colleague, random, published) {
  for (let round = 0, files = START; round < 6; round++) {
    const edits = { [random.pick([LOCK, "a/0", "b/1", "theirs"])]: `upstream ${round}\n` };
    published.set(colleague.publish(edits), (files = withEdits(files, edits)));
    await sleep(500 + random.below(1500));
  }
}

/** Returns what the workers logged. */
async function work(repo, user, random, terms) {
  const logs = repo.world.place(repo.world.freshPath("logs")).write({ all: "" });
  const records = () =>
    logs
      .read("all")
      .match(/.+\n/g)
      ?.map((line) => JSON.parse(line)) ?? [];
  const words = (worker, firstRound = 0) => [
    WORKER,
    JSON.stringify({ ...terms, worker, firstRound, rounds: ROUNDS, log: logs.path("all") }),
  ];
  const finish = async ({ ended }) => {
    const { status, stderr } = await ended;
    assert.equal(status, 0, stderr);
  };
  const killAndRestart = async () => {
    const child = repo.start(...onHost("before", ["node", ...words(0)]));
    const begun = () => records().filter(({ began }) => began?.startsWith("w0")).length;
    for (const round = 1 + random.below(ROUNDS - 3); begun() < round && child.exitCode === null;)
      await sleep(20);
    await sleep(random.below(600));
    // A checkout that the kill cuts short is whole again after the next write. The user waits for that.
    await user.between(async () => {
      if (child.exitCode !== null) return finish(child);
      process.kill(-child.pid, "SIGKILL");
      await child.ended;
      return finish(repo.start(...onHost("after", ["git-awbs", "task", "open", "Go on"])));
    });
    await finish(repo.start(...onHost("after", ["node", ...words(0, begun())])));
  };
  const others = Array.from({ length: WORKERS - 1 }, (_, index) =>
    finish(repo.start("node", words(index + 1))),
  );
  await Promise.all([killAndRestart(), ...others]);
  return records();
}

async function entriesOf(repo) {
  const { entries: length } = await repo.db.verifyLedger({ deep: true });
  const text = repo.git(
    "log",
    "--first-parent",
    "--reverse",
    `-${length}`,
    "--format=%b",
    "refs/awbs/ledger",
  );
  const hashes = (await repo.db.log({ limit: length })).entries.map(({ entryHash }) => entryHash);
  return { entries: text.match(/.+/g).map((line) => JSON.parse(line)), hashes };
}

async function assertFitsModel(repo, records, published) {
  const all = (field) => records.filter((record) => field in record);
  const { entries, hashes } = await entriesOf(repo);
  const acknowledged = all("acknowledged").map((record) => record.acknowledged);
  assert.deepEqual(acknowledged.toSorted(), hashes.filter((hash) => acknowledged.includes(hash)).sort());

  const edits = Object.fromEntries(all("edits").map((record) => [record.label, record.edits]));
  const { filesAt, tips, labels } = replay(entries, edits, published);
  assert.equal(new Set(labels).size, labels.length, "something landed twice");
  assert.ok(labels.length >= WORKERS, `only ${labels.length} landed`);
  for (const { ended, landed } of all("ended")) assert.equal(labels.includes(ended), landed, ended);

  for (const { text, trustedCommit, paths } of all("searched").map(({ searched }) => searched)) {
    const files = Object.entries(rendered(filesAt.get(trustedCommit)));
    const holding = files.filter(([path, content]) => path !== IN_LFS && content.includes(text));
    assert.deepEqual(
      paths.filter((path) => path !== IN_LFS),
      holding.map(([path]) => path).sort(),
    );
  }
  for (const [branch, commit] of tips) {
    repo.git("switch", "--quiet", branch);
    assert.deepEqual(
      [repo.git("rev-parse", "HEAD"), repo.files()],
      [commit, rendered(filesAt.get(commit))],
      branch,
    );
  }
  assert.deepEqual((await repo.db.audit()).findings, []);
}

async function simulate(seed, mode) {
  const world = new World();
  try {
    const { repo, colleague } = await setUp(world, mode);
    const [user, published] = [new User(repo, seeded(seed)), new Map()];
    const working = work(repo, user, seeded(seed * 7 + mode.length), { seed, mode });
    const [records] = await Promise.all([
      working,
      user.actUntil(working, { pulls: !!colleague }),
      colleague && publish(colleague, seeded(seed), published),
    ]);
    await repo.db.checkout();
    user.assertUnharmed();
    await assertFitsModel(repo, records, published);
    assert.ok(user.done.length > 0, "Git refused all that the user tried");
  } catch (error) {
    throw new Error(`${mode}, seed ${seed}: ${error.message}`, { cause: error });
  } finally {
    await world.dispose({ keep: !!process.env.KEEP });
  }
}

for (const seed of seeds(1)) {
  test.needs(
    "bubblewrap, git-lfs and UTS namespaces",
    HAS_SANDBOX && which("git-lfs") && CAN_RENAME_HOST,
    `after many processes act at random, every branch equals a serial replay of the ledger (seed ${seed})`,
    // Side by side, since the wait for a process under another host name is long and idle.
    async () => {
      const results = await Promise.allSettled(MODES.map((mode) => simulate(seed, mode)));
      const errors = results.flatMap(({ reason }) => reason ?? []);
      if (errors.length > 0) throw new Error(errors.map(({ message }) => message).join("\n"), errors[0]);
    },
  );
}
