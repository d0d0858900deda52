import { rmSync } from "node:fs";

const CYCLES = Number(process.env.AWBS_BENCH_CYCLES ?? 10_000);

/** Many cycles with only Git's automatic maintenance, then that database beside a new one. */
export default async function ageing(bench) {
  const [old, young] = [await bench.world.database(), await bench.world.database()];
  const cycleOf = (repo) => async (round) => {
    const workspace = await repo.view({ write: ["src"] });
    await repo.db.apply({ workspace: workspace.write({ "src/a.txt": `${round} ${Math.random()}\n` }).dir });
    rmSync(workspace.dir, { recursive: true });
  };
  for (let round = 0; round < CYCLES; round++) await cycleOf(old)(round);
  const times = await bench.compare(
    { old: cycleOf(old), young: cycleOf(young) },
    { rounds: bench.rounds * 5 },
  );
  const { entries } = await old.db.status();
  const pack = old.run(
    "sh",
    ["-c", "echo refs/awbs/ledger | git pack-objects -q --revs --delta-base-offset --stdout | wc -c"],
    { timeout: undefined },
  );
  bench.report({
    work: `Cycle after ${CYCLES.toLocaleString("en")} cycles, library`,
    ours: times.old.median,
    baseline: times.young.median,
    against: "a new database",
    target: 1.25,
    notes: `packed, with its data: ${Math.round(Number(pack.stdout) / entries)} bytes an entry`,
  });
}
