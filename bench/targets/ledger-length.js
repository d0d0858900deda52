import { SAMPLE } from "../../test/support/world.js";
import { growLedger } from "../long-ledger.js";

const LONG = Number(process.env.AWBS_BENCH_ENTRIES ?? 100_000);

export default async function ledgerLength(bench) {
  const contenders = {};
  for (const [length, entries] of [
    ["short", 100],
    ["long", LONG],
  ]) {
    const repo = await bench.world.database(SAMPLE, { config: { "maintenance.auto": "false" } });
    await growLedger(repo, entries);
    const edited = async (round) =>
      (await repo.view({ write: ["src"] })).write({ "src/a.txt": `${round}${Math.random()}` }).dir;
    const awbs = (...args) => bench.exec(repo, "git-awbs", ...args);
    Object.assign(contenders, {
      [`${length} \`status\` by command`]: () => awbs("status"),
      [`${length} \`view create\` by command`]: () => awbs("view", "create", "--write", "src"),
      [`${length} \`apply\` by command`]: {
        prepare: edited,
        run: (workspace) => awbs("apply", "--workspace", workspace),
      },
      [`${length} \`view create\` by library`]: () => repo.view({ write: ["src"] }),
      [`${length} \`apply\` by library`]: {
        prepare: edited,
        run: (workspace) => repo.db.apply({ workspace }),
      },
    });
  }
  const times = await bench.compare(contenders, { rounds: bench.rounds * 2 });
  for (const work of Object.keys(times)
    .filter((name) => name.startsWith("long "))
    .map((name) => name.slice(5))) {
    const [ours, baseline] = [times[`long ${work}`].median, times[`short ${work}`].median];
    bench.report({
      work: `${work}, ${LONG.toLocaleString("en")} entries`,
      ours,
      baseline,
      against: "at 100 entries",
      target: 1.25,
    });
  }
}
