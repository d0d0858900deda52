import { CLIENT_HOOKS } from "../../dist/features/hooks/status.js";

const TAGS = 1000;

/** What our hooks add to work that they do not guard, against hooks that do nothing. */
export default async function hooks(bench) {
  const [input] = bench.inputs;
  const [ours, idle] = [await bench.database(input), bench.clone(input)];
  for (const name of CLIENT_HOOKS)
    idle.write({ [`.git/hooks/${name}`]: { executable: "#!/bin/sh\nexit 0\n" } });
  for (const repo of [ours, idle]) repo.git("switch", "--quiet", "-c", "topic");

  const source = bench.world.repository();
  const eachTag = (line) => ({
    input: Array.from({ length: TAGS }, (_, number) => `${line(`refs/tags/t${number}`)}\n`).join(""),
  });
  source.run(
    "git",
    ["update-ref", "--stdin"],
    eachTag((tag) => `create ${tag} HEAD`),
  );

  const commit = (repo) => ({
    prepare: () => bench.edit(repo.dir, input),
    run: () => bench.exec(repo, "git", "commit", "--quiet", "-a", "-m", "Edit"),
  });
  const fetch = (repo) => ({
    prepare: () =>
      repo.run(
        "git",
        ["-c", "core.hooksPath=/dev/null", "update-ref", "--stdin"],
        eachTag((tag) => `delete ${tag}`),
      ),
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
}
