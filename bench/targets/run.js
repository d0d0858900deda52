import assert from "node:assert/strict";
import { duration } from "../bench.js";

export default async function run(bench) {
  for (const input of bench.inputs.filter(({ size }) => size !== "small")) {
    const [ours, theirs] = [await bench.database(input), bench.clone(input)];
    const scope = ["--read=.", ...input.write.map((path) => `--write=${path}`)];
    const edit = ["sh", "-c", 'echo "# edited" >> "$0"', input.edited];
    let tree;
    const times = await bench.compare({
      git: {
        prepare() {
          if (tree) theirs.git("worktree", "remove", "--force", tree);
          tree = bench.world.freshPath("tree");
        },
        run: () => theirs.git("worktree", "add", "--quiet", "--detach", tree),
      },
      run() {
        const output = bench.exec(ours, "git", "awbs", "run", ...scope, "--apply", "--json", "--", ...edit);
        assert.equal(JSON.parse(output).checkout, "updated");
      },
    });
    bench.report({
      work: `\`run --apply\` on the whole tree, ${input.size}`,
      ours: times.run.median,
      baseline: times.git.median,
      against: "`git worktree add`",
      target: 0.1,
      notes: `cold: ${duration(times.run.first)}`,
    });
  }
}
