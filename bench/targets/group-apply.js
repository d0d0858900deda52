import assert from "node:assert/strict";

const AT_ONCE = 64;

export default async function groupApply(bench) {
  const [input] = bench.inputs;
  const [repo, plain] = [await bench.database(input), bench.clone(input)];
  const key = bench.world.freshPath("key");
  bench.exec(plain, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key);
  const parts = Array.from({ length: AT_ONCE }, (_, index) => `parts/${index}`);
  const collect = async (part, round) => {
    const ws = (await repo.view({ write: [part], noGit: true })).write({
      [`${part}/file`]: `${part} ${round}`,
    });
    return (await repo.db.collect({ workspace: ws.dir })).changesetId;
  };
  const { ours, git } = await bench.compare(
    {
      ours: {
        prepare: (round) => Promise.all(parts.map((part) => collect(part, round))),
        run: async (ids) =>
          assert.ok(
            (await Promise.all(ids.map((changesetId) => repo.db.apply({ changesetId })))).every(
              ({ commit }) => commit,
            ),
          ),
      },
      git(round) {
        for (const part of parts) {
          plain.write({ [`${part}/file`]: `${part} ${round}` }).git("add", part);
          plain.git("-c", "gpg.format=ssh", "commit", "--quiet", `--gpg-sign=${key}`, "-m", "Edit");
        }
      },
    },
    { rounds: 5, warmUp: 1 },
  );
  bench.report({
    work: "64 changesets applied at once, library",
    ours: ours.median,
    baseline: git.median,
    against: "64 signed commits",
    target: 0.15,
  });
}
