// The README's recipe for parallel agents, against a work tree with an install of its own for each agent.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { follow } from "../../test/support/recipes.js";
import { duration } from "../bench.js";
import { npmWorkspace } from "../npm-workspace.js";
import { backgroundWork } from "../whole-tree.js";

const SETUP = "npm ci --offline --no-audit --no-fund";
const CHECK = "node test.js";
const AGENT = `sh -c 'echo "// round $1" >> "$0/index.js"' "$package" "$ROUND"`;

const POLICY = `
git awbs policy set --preset dev --read . --setup '${SETUP}' --default-preset dev
git awbs check add test -- ${CHECK}`;

const WITH_AWBS = `
for package in packages/*; do
  git awbs run --write "$package" --label "$package" --apply -- ${AGENT} &
done; wait`;

const WITH_WORK_TREES = `
for package in packages/*; do
  git worktree add --quiet -b "$ROUND/$package" "$TREES/$package"
  (cd "$TREES/$package" && ${SETUP} && ${AGENT} && git commit --quiet --all -m "Edit $package") &
done; wait
for package in packages/*; do
  git merge --quiet --no-edit "$ROUND/$package" && ${CHECK}
done`;

export default async function recipe(bench) {
  const input = npmWorkspace(bench);
  const [theirs, ours] = [bench.clone(input), await bench.database(input)];
  const agents = readdirSync(ours.path("packages")).length;
  // This also fills npm's cache, which the setup in our sandbox does without.
  follow(theirs, SETUP);
  follow(ours, POLICY);
  const round = (repo, script) => (ROUND) => {
    const before = repo.git("rev-parse", "HEAD");
    const output = follow(repo, script, { ROUND, TREES: bench.world.freshPath("trees") });
    assert.equal(repo.git("diff", "--name-only", before, "HEAD").split("\n").length, agents, output);
  };
  const times = await bench.compare(
    {
      git: { prepare: () => backgroundWork(ours), run: round(theirs, WITH_WORK_TREES), every: 2 },
      ours: round(ours, WITH_AWBS),
    },
    { rounds: Math.min(bench.rounds, 3), warmUp: 1 },
  );
  bench.report({
    work: `the README's recipe: ${agents} agents at once, with a setup and a check`,
    ours: times.ours.median,
    baseline: times.git.median,
    against: "`git worktree add` and `npm ci` for each, then merge and check each",
    notes: `cold: ${duration(times.ours.first)}`,
  });
}
