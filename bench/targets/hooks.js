import { CLIENT_HOOKS } from "../../dist/features/hooks/status.js";

const TAGS = 1000;
const VIEWS = 5000;

const updateRefs = (repo, count, line) =>
  repo.run("git", ["-c", "core.hooksPath=/dev/null", "update-ref", "--stdin"], {
    input: Array.from({ length: count }, (_, number) => `${line(number)}\n`).join(""),
  });

function withIdleHooks(repo) {
  for (const name of CLIENT_HOOKS)
    repo.write({ [`.git/hooks/${name}`]: { executable: "#!/bin/sh\nexit 0\n" } });
  return repo;
}

/** Git starts the hook for each loose ref that it packs, so what counts most is how many we leave loose. */
async function packRefs(bench) {
  const { world } = bench;
  const [opened, loose, idle] = [
    await world.database(),
    await world.database(),
    withIdleHooks(world.repository()),
  ];
  for (let views = 0; views < VIEWS; views += 50)
    await Promise.all(Array.from({ length: 50 }, () => opened.view({ write: ["src"] })));
  for (const repo of [loose, idle])
    updateRefs(repo, VIEWS, (number) => `create refs/awbs/views/${number} HEAD`);
  const pack = (repo) => () => bench.exec(repo, "git", "pack-refs", "--all");
  const times = await bench.compare(
    { idle: pack(idle), loose: pack(loose), opened: pack(opened) },
    { rounds: 1, warmUp: 0 },
  );
  const baseline = {
    baseline: times.idle.median,
    against: "as many loose refs, and hooks that only `exit 0`",
  };
  const work = `\`git pack-refs --all\` with ${VIEWS.toLocaleString("en")} open views`;
  bench.report({ work, ours: times.opened.median, ...baseline, target: 1.25 });
  bench.report({ work: "The same if all their refs are loose", ours: times.loose.median, ...baseline });
}

/** What our hooks add to work that they do not guard, against hooks that do nothing. */
export default async function hooks(bench) {
  const [input] = bench.inputs;
  const [ours, idle] = [await bench.database(input), withIdleHooks(bench.clone(input))];
  for (const repo of [ours, idle]) repo.git("switch", "--quiet", "-c", "topic");

  const source = bench.world.repository();
  updateRefs(source, TAGS, (number) => `create refs/tags/t${number} HEAD`);

  const commit = (repo) => ({
    prepare: () => bench.edit(repo.dir, input),
    run: () => bench.exec(repo, "git", "commit", "--quiet", "-a", "-m", "Edit"),
  });
  const fetch = (repo) => ({
    prepare: () => updateRefs(repo, TAGS, (number) => `delete refs/tags/t${number}`),
    run: () => bench.exec(repo, "git", "fetch", "--quiet", "--tags", source.dir),
  });
  for (const [work, contender, options] of [
    ["`git commit` on an unguarded branch", commit, { rounds: bench.rounds * 5 }],
    [`Fetch of ${TAGS.toLocaleString("en")} tags`, fetch, { warmUp: 1 }],
  ]) {
    const times = await bench.compare({ ours: contender(ours), idle: contender(idle) }, options);
    bench.report({
      work,
      ours: times.ours.median,
      baseline: times.idle.median,
      against: "hooks that only `exit 0`",
      target: 1.25,
    });
  }
  await packRefs(bench);
}
