// The user's own Git commands, run in the checkout while one of ours is. Either of the two is paused at one of its
// write steps, and the other runs meanwhile. Git may refuse, but it must leave nothing that the user did not do.
import assert from "node:assert/strict";
import { NEVER, runCommand } from "./inject.js";

const MINE = "the user's edit\n";

/** The scenarios whose command moves a branch of the user's. */
const MOVING = /^(apply|sync|run --setup|run while)/;

/** Reftable has one lock for all refs, which Git waits 100 ms for. A pause must not stretch our brief hold past that. */
const PATIENT = ["-c", "reftable.lockTimeout=10000"];

const statusOf = (repo) => repo.git("status", "--porcelain");

/** Makes the branch `side` with a commit of its own, and stays there. Returns the branch that it left. */
function startSide(repo) {
  const home = repo.git("branch", "--show-current");
  repo.git("switch", "--quiet", "--create", "side");
  repo.commit({ "docs/guide.md": MINE });
  return home;
}

function returnFromSide(repo, home) {
  assert.equal(statusOf(repo), "");
  assert.equal(repo.git("show", "side:docs/guide.md"), MINE.trim());
  repo.git("switch", "--quiet", home);
  assert.equal(statusOf(repo), "");
}

/** A rebase that met a lock has stopped, and says to go on or abort. */
function endRebase(repo) {
  if (repo.has(".git/rebase-merge")) repo.git("rebase", "--abort");
}

/**
 * `equip` comes before the scenario is set up, and `prepare` after that. It returns Git's arguments, and `settle`,
 * which checks what the race left and puts the user back where the scenario expects them.
 */
export const RACES = {
  "git switch away": {
    scenarios: MOVING,
    prepare(repo) {
      const home = startSide(repo);
      repo.git("switch", "--quiet", home);
      return { args: ["switch", "side"], settle: () => returnFromSide(repo, home) };
    },
  },

  "git switch back": {
    scenarios: MOVING,
    prepare(repo) {
      const home = startSide(repo);
      return { args: ["switch", home], settle: () => returnFromSide(repo, home) };
    },
  },

  "git stash": {
    scenarios: MOVING,
    // Before its first lock it runs no hook, and would stash the index that it has read. docs/hooks.md tells of that.
    firstStep: 2,
    prepare(repo) {
      repo.write({ "README.md": MINE });
      const settle = () => {
        if (repo.read("README.md") !== MINE) {
          assert.equal(statusOf(repo), "");
          repo.git("stash", "pop");
        }
        assert.deepEqual([statusOf(repo), repo.read("README.md")], [" M README.md", MINE]);
        repo.git("restore", "README.md");
      };
      return { args: ["stash"], settle };
    },
  },

  "git rebase": {
    scenarios: MOVING,
    prepare(repo) {
      const home = startSide(repo);
      const settle = () => (endRebase(repo), returnFromSide(repo, home));
      return { args: ["rebase", "--force-rebase", home], settle };
    },
  },

  "git rebase of that branch": {
    scenarios: /^apply on a branch$/,
    prepare(repo) {
      const settle = async () => {
        endRebase(repo);
        assert.deepEqual([statusOf(repo), repo.read("mine")], ["", "mine\n"]);
        await repo.db.checkout().catch((error) => assert.equal(error.code, "E_CHECKOUT_BLOCKED"));
        for (const { hint } of (await repo.db.audit()).findings)
          repo.git("merge", "--no-edit", /`git merge (\w+)`/.exec(hint)[1]);
      };
      return {
        args: ["rebase", "--force-rebase", "--committer-date-is-author-date", "--signoff", "main"],
        settle,
      };
    },
  },

  "git gc": { scenarios: /./, prepare: () => ({ args: ["gc", "--quiet"] }) },

  "git lfs prune": {
    scenarios:
      /^(apply( --merge| through the queue| on a branch)?|changeset collect|view remove|run --setup)$/,
    equip(world) {
      world.place().git("lfs", "install", "--skip-repo");
      world.place(world.env.HOME).write({ ".config/git/attributes": "src/deep/c.txt filter=lfs -text\n" });
    },
    prepare: () => ({ args: ["lfs", "prune"] }),
  },
};

/** `paused` is "ours" or "git". Without `at`, the other command comes after it, which measures its steps. */
export async function runInRace(command, counter, { race, paused, at = NEVER }) {
  const { repo } = command;
  const { args, settle } = RACES[race].prepare(repo);
  const envOf = (party) => (party === paused ? counter.env : {});
  const ours = () => runCommand(command, envOf("ours"), { fault: race });
  const git = () => repo.start("git", [...PATIENT, ...args], { env: envOf("git") }).ended;
  const ended = await (paused === "ours"
    ? counter.interleave(at, ours, git)
    : counter.interleave(Math.max(at, RACES[race].firstStep ?? 1), git, ours));
  const [{ answer }, { stderr }] = paused === "ours" ? ended : ended.toReversed();
  const counted = counter.read();
  counter.arm(NEVER);
  try {
    await settle?.();
  } catch (error) {
    throw new Error(
      `${error.message}\nGit said: ${stderr}\nWe said: ${answer.checkout}, ${answer.checkoutReason}`,
      { cause: error },
    );
  }
  // The user is told when their own command kept the branch from following.
  if (answer.checkout === "behind") await repo.db.checkout();
  return { answer, ...counted };
}
