export default async function status(bench) {
  const [input] = bench.inputs;
  const repo = await bench.database(input);
  const { ours, node } = await bench.compare(
    { ours: () => bench.exec(repo, "git-awbs", "status"), node: () => bench.exec(repo, "node", "-e", "0") },
    { rounds: bench.rounds * 3 },
  );
  bench.report({
    work: `\`status\`, ${input.size}`,
    ours: ours.median,
    baseline: node.median,
    against: "`node -e 0`",
    target: 3,
  });
}
