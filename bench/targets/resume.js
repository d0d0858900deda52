import assert from "node:assert/strict";

export default async function resume(bench) {
  for (const input of bench.inputs.filter(({ size }) => size !== "small")) {
    const [ours, theirs] = [await bench.database(input), bench.clone(input)];
    const scope = ["--read=.", ...input.write.map((path) => `--write=${path}`)];
    const run = (...flags) => {
      const edit = ["sh", "-c", 'echo "# edited" >> "$0"', input.edited];
      return JSON.parse(bench.exec(ours, "git", "awbs", "run", ...flags, "--json", "--", ...edit));
    };
    const secondRound = (...flags) => ({
      prepare: () => run(...scope).runId,
      run: (runId) => assert.equal(run("--resume", runId, "--apply", ...flags).checkout, "updated"),
    });
    let tree;
    const times = await bench.compare(
      {
        git: {
          prepare() {
            if (tree) theirs.git("worktree", "remove", "--force", tree);
            tree = bench.world.freshPath("tree");
          },
          run: () => theirs.git("worktree", "add", "--quiet", "--detach", tree),
        },
        resume: secondRound(),
        refresh: {
          ...secondRound("--refresh"),
          async prepare(round) {
            const { runId } = run(...scope);
            const view = await ours.view({ write: ["landed-meanwhile"], noGit: true });
            await ours.db.apply({ workspace: view.write({ "landed-meanwhile": `${round}` }).dir });
            return runId;
          },
        },
      },
      { rounds: Math.min(bench.rounds, 5), warmUp: 1 },
    );
    const git = { baseline: times.git.median, against: "`git worktree add`" };
    const work = (flags) => `\`run --resume ${flags}\` on the whole tree, ${input.size}`;
    bench.report({ work: work("--apply"), ours: times.resume.median, ...git, target: 0.06 });
    bench.report({ work: work("--refresh --apply"), ours: times.refresh.median, ...git });
  }
}
