// Every Git command that can move a branch is either rejected by the hooks or reported by the audit.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { openDatabase } from "../../dist/index.js";
import { CURRENT_GIT } from "../support/programs.js";
import { test } from "../support/suite.js";

const DETACH = "git switch -q --detach &&";
const EDIT = "echo edit >> README.md &&";

/** `main` is one landing past `start`; `side` is one outside commit past `main`, and `old` one past `start`. */
const REJECTED = [
  `${EDIT} git commit -am x`,
  `${EDIT} git commit --no-verify -am x`,
  "git commit --amend --no-verify -m x",
  "git merge side",
  "git merge --no-ff -m x side",
  "git merge --no-verify -m x old",
  "git cherry-pick side",
  "git revert --no-edit HEAD",
  "git rebase old",
  "git rebase --no-verify old",
  "git format-patch -1 --stdout side | git am",
  "git reset --hard side",
  "git reset --soft start",
  "git pull --no-rebase . side",
  "git checkout -B main side",
  "git switch -C main side",
  "git update-ref HEAD side",
  "git pack-refs --all && git update-ref -d refs/heads/main $(git rev-parse main)",
  "printf 'reset refs/heads/main\\nfrom refs/heads/side\\n' | git fast-import",
  `${DETACH} git branch -f main side`,
  `${DETACH} git branch -D main`,
  `${DETACH} git fetch . side:main`,
  `${DETACH} git push --no-verify . side:main`,
  `${DETACH} git worktree add -B main "$PWD-linked" side`,
];

/** Git asks no hook about these, or does so only in some versions or with one backend. */
const UNSEEN = [
  `${DETACH} git branch -C side main`,
  `${DETACH} git branch -M side main`,
  "git branch -m main other",
  "git reflog delete --updateref --rewrite main@{0}",
  "git symbolic-ref refs/heads/main refs/heads/side",
  `${EDIT} git -c core.hooksPath=/dev/null commit -am x`,
];

async function prepare(world, init) {
  const repo = await world.database({ "README.md": "readme\n" }, { init });
  repo.git("tag", "start");
  await repo.land({ "a.txt": "landed\n" });
  for (const [branch, base] of [
    ["old", "start"],
    ["side", "main"],
  ]) {
    repo.git("switch", "-qc", branch, base);
    repo.commit({ [`${branch}.txt`]: `${branch}\n` });
  }
  repo.git("switch", "-q", "main");
  return repo;
}

async function findingsIn({ dir, world }) {
  const db = await openDatabase(dir, { env: world.env });
  return db
    .audit()
    .then(({ findings }) => findings.map(({ code }) => code))
    .finally(db.close);
}

/**
 * One shell puts the repository back, runs the command and reports where the branches are. `.git` itself stays, and
 * with it the pin, so that no hook has to verify the ledger from genesis.
 */
const attempt = (command) => `
  rm -rf ./* .git/[!o]* "$PWD-linked" && cp -a "$1/." . && git update-index -q --refresh || exit
  (${command}) >/dev/null
  echo "$? $(git rev-parse -q --verify refs/heads/main) $(git branch --contains "$2")"`;

async function tryEveryCommand(world, init) {
  const repo = await prepare(world, ["--template=", ...init]);
  const [trusted, side] = repo.git("rev-parse", "main", "side").split("\n");
  const saved = world.freshPath("saved");
  cpSync(repo.dir, saved, { recursive: true, filter: (path) => path !== repo.path(".git/objects") });
  for (const command of [...REJECTED, ...UNSEEN]) {
    const { status, stdout, stderr } = repo.run("sh", ["-c", attempt(command), "sh", saved, side]);
    const about = `${command}\n${stderr}`;
    assert.equal(status, 0, about);
    const [verdict, main, ...holders] = stdout.trim().split(" ");
    if (main === trusted) {
      assert.notEqual(verdict, "0", about);
      assert.match(
        stderr,
        /Branch main is protected.*\n(The pull has changed nothing\.\n)?.*hint: .*`git awbs /,
        about,
      );
      assert.ok(holders.length > 0, `${about} stranded a commit`);
    } else {
      assert.ok(UNSEEN.includes(command), `${about} moved the branch`);
      assert.match((await findingsIn(repo)).join(), /OUTSIDE_COMMIT|CHECKOUT_BEHIND|BRANCH_SYMBOLIC/, about);
    }
  }
}

test("no command moves the protected branch unnoticed", (world) => tryEveryCommand(world, []));

for (const format of ["files", "reftable"]) {
  test.needs("a current Git", CURRENT_GIT, `nor on a current Git with ${format}`, (world) => {
    world.usePrograms(CURRENT_GIT);
    return tryEveryCommand(world, [`--ref-format=${format}`]);
  });
}
