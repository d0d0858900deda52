// How the time grows from a tenth of a size to that size.
import { SAMPLE } from "../../test/support/world.js";
import { numberedFiles } from "../other-inputs.js";

const NO_GC = { config: { "gc.auto": "0" } };

const SHAPES = {
  async "cycle on one directory of 50,000 files"(world, scale) {
    const repo = await world.database(
      numberedFiles(5000 * scale, (index) => `flat/${index}`),
      NO_GC,
    );
    return async () =>
      repo.db.apply({ workspace: (await repo.view({ write: ["flat"] })).write({ "flat/7": "new" }).dir });
  },
  async "apply of 20,000 new files"(world, scale) {
    const repo = await world.database(SAMPLE, NO_GC);
    const { dir } = (await repo.view({ write: ["new"] })).write(
      numberedFiles(2000 * scale, (index) => `new/${index % 200}/${index}`),
    );
    return () => repo.db.apply({ workspace: dir });
  },
  async "`view list` of 1,000 open views"(world, scale) {
    const repo = await world.database();
    await Promise.all(Array.from({ length: 100 * scale }, () => repo.view({ write: ["src"], noGit: true })));
    return () => repo.db.listViews();
  },
};

export default async function shapes(bench) {
  for (const [work, prepare] of Object.entries(SHAPES)) {
    const contender = (scale) => ({ prepare: () => prepare(bench.world, scale), run: (call) => call() });
    const { tenth, full } = await bench.compare(
      { tenth: contender(1), full: contender(10) },
      { rounds: 1, warmUp: 0 },
    );
    bench.report({
      work: `${work}, library`,
      ours: full.median,
      baseline: tenth.median,
      against: "a tenth of that",
      target: 12,
      notes: "one cold run",
    });
  }
}
