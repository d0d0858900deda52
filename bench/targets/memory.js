import { printRow } from "../bench.js";
import { peakMemory } from "../long-ledger.js";

/** The commands that hold the whole tree, or read all of it. */
export default async function memory(bench) {
  const input = bench.inputs.at(-1);
  const repo = await bench.database(input);
  const out = bench.world.freshPath("ws");
  const measure = (command, ...args) =>
    printRow(
      [`Peak memory, all of ${input.size}`, "MB"],
      [`\`${command}\``, peakMemory(repo, ...command.split(" "), ...args)],
    );
  measure("view create", "--write", ".", "--out", out);
  bench.edit(out, input);
  measure("apply", "--workspace", out, "--refresh");
  measure(
    "run",
    "--read=.",
    `--write=${input.edited}`,
    "--apply",
    "--",
    "sh",
    "-c",
    'echo >> "$0"',
    input.edited,
  );
  measure("db audit");
  measure("db clean-rebuild");
}
