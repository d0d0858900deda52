import assert from "node:assert/strict";

const CHANGESETS = 32;
const CHECK = "sleep 2; ! grep -rqs BAD parts";
const CASES = [
  { title: "all good", bad: [], target: 0.15 },
  { title: "two bad", bad: [9, 22], target: 0.4 },
];

/** Every contender takes many seconds, nearly all of it asleep, so each is timed once. */
export default async function queue(bench) {
  const [input] = bench.inputs;
  const [repo, plain] = [await bench.database(input), bench.clone(input)];
  await repo.db.addCheck({ name: "sleep", command: ["sh", "-c", CHECK] });
  assert.ok((await repo.db.runChecks()).passed);
  let round = 0;
  const partsOf = (bad) => {
    round++;
    return Array.from({ length: CHANGESETS }, (_, index) => ({
      [`parts/${round}/${index}`]: bad.includes(index) ? "BAD" : "good",
    }));
  };
  const collect = async (bad) => {
    for (const { changesetId } of (await repo.db.listChangesets()).changesets)
      await repo.db.rejectChangeset({ changesetId });
    const ids = [];
    for (const files of partsOf(bad)) {
      const workspace = (await repo.view({ write: Object.keys(files), noGit: true })).write(files);
      ids.push((await repo.db.collect({ workspace: workspace.dir })).changesetId);
    }
    return ids;
  };
  const apply = async (...args) =>
    JSON.parse((await repo.start("git-awbs", ["apply", ...args, "--jobs=2", "--json"]).ended).stdout);
  const requireRefused = (results, bad) =>
    assert.deepEqual(
      results.flatMap(({ ok }, index) => (ok ? [] : index)),
      bad,
    );

  const git = {
    prepare() {
      const start = plain.git("rev-parse", "HEAD");
      return partsOf(CASES[1].bad).map((files) => {
        const commit = plain.commit(files);
        plain.git("reset", "--quiet", "--hard", start);
        return commit;
      });
    },
    run(commits) {
      for (const commit of commits) {
        plain.git("merge", "--quiet", "--no-ff", "--no-commit", commit);
        if (plain.run("sh", ["-c", CHECK]).status === 0) plain.git("commit", "--quiet", "--no-edit");
        else plain.git("merge", "--abort");
      }
    },
  };
  // Git runs the check once for each change, good or bad, so one baseline serves both cases.
  const once = { rounds: 1, warmUp: 0 };
  const baseline = (await bench.compare({ git }, once)).git.median;
  for (const { title, bad, target } of CASES) {
    const prepare = () => collect(bad);
    const times = await bench.compare(
      {
        "`apply --all`": { prepare, run: async () => requireRefused((await apply("--all")).results, bad) },
        [`${CHANGESETS} processes`]: {
          prepare,
          run: async (ids) => requireRefused(await Promise.all(ids.map((id) => apply(id))), bad),
        },
      },
      once,
    );
    for (const [how, { median: ours }] of Object.entries(times)) {
      const work = `${CHANGESETS} changesets and a check of 2 s, ${title}, by ${how}`;
      bench.report({ work, ours, baseline, against: "merge, check and commit each", target });
    }
  }
}
