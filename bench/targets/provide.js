// A run that needs a large node_modules, against a work tree that gets a copy of it.
import { appendFileSync, writeFileSync } from "node:fs";
import { duration } from "../bench.js";
import { backgroundWork, editIn, workTrees, writableDirectories } from "../whole-tree.js";

const INSTALL = `const fs = require("node:fs");
for (let index = 0; index < 40000; index++) {
  const directory = "node_modules/p" + (index % 800) + "/d" + (Math.floor(index / 800) % 5);
  fs.mkdirSync(directory, { recursive: true });
  fs.writeFileSync(directory + "/" + index + ".js", ("exports.n = " + index + ";\\n").repeat(200));
}`;

export default async function provide(bench) {
  for (const input of bench.inputs) {
    const ours = await bench.database(input);
    appendFileSync(ours.path(".git/info/exclude"), "node_modules/\n");
    writeFileSync(ours.path("install.cjs"), INSTALL);
    ours.git("add", "--force", "install.cjs");
    await ours.db.commit({ message: "Add the installer" });
    bench.exec(ours, "node", "install.cjs");
    const directories = writableDirectories(ours, input);
    const trees = workTrees(bench, input);
    let runs = 0;
    const runWith = (flag) => ({
      prepare: async () => (await backgroundWork(ours), editIn(directories, runs++, [flag])),
      // Deleting what the run leaves counts, although the command does not wait for that.
      run: (words) => (bench.exec(ours, "git", ...words), backgroundWork(ours)),
    });
    const times = await bench.compare(
      {
        git: {
          prepare: () => backgroundWork(ours),
          run: () => bench.exec(ours, "cp", "-a", "node_modules", trees.add()),
          every: 2,
        },
        "--provide": runWith("--provide=node_modules"),
        "--setup": runWith("--setup=node install.cjs"),
      },
      { rounds: Math.min(5, bench.rounds), warmUp: 1 },
    );
    for (const name of ["--provide", "--setup"]) {
      bench.report({
        work: `\`run ${name}\` with 40,000 files of node_modules, ${input.size}`,
        ours: times[name].median,
        baseline: times.git.median,
        against: "`git worktree add` and `cp -a`",
        target: 0.15,
        notes: `cold: ${duration(times[name].first)}`,
      });
    }
  }
}
