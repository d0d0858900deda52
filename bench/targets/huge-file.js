import { peakMemory } from "../long-ledger.js";

/** A cycle that adds a 2 GB file, then a view of it. Git's `add` of the same file is the baseline. */
export default async function hugeFile(bench) {
  const [repo, plain] = [await bench.world.database(), bench.world.repository()];
  const ws = await repo.view({ write: ["src"] });
  bench.exec(
    ws,
    "sh",
    "-c",
    `seq 300000000 | head -c 2147483648 > src/huge && ln src/huge ${plain.path("huge")}`,
  );
  const peaks = [];
  const { ours, git } = await bench.compare(
    {
      ours: () => peaks.push(peakMemory(repo, "apply", "--workspace", ws.dir)),
      git: () => bench.exec(plain, "git", "add", "huge"),
    },
    { rounds: 1, warmUp: 0 },
  );
  peaks.push(peakMemory(repo, "view", "create", "--read", "src"));
  bench.report({
    work: "`apply` of a 2 GB file",
    ours: ours.median,
    baseline: git.median,
    against: "`git add` alone",
    notes: `peak memory: ${Math.max(...peaks)} MB`,
  });
}
