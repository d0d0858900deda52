// Times git-awbs against baselines. docs/performance.md explains the method and the options.
import { readdirSync } from "node:fs";
import { parseArgs } from "node:util";
import { Bench } from "./bench.js";

const { values, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    repo: { type: "string" },
    read: { type: "string", multiple: true, default: [] },
    write: { type: "string", multiple: true, default: [] },
    input: { type: "string", multiple: true, default: ["small", "large"] },
    "tasks-from": { type: "string", multiple: true, default: [] },
    keep: { type: "boolean", default: false },
    rounds: { type: "string", default: "9" },
  },
});

const names = readdirSync(new URL("targets", import.meta.url)).map((file) => file.replace(/\.js$/, ""));
const unknown = wanted.filter((name) => !names.includes(name));
if (unknown.length > 0)
  throw new Error(`No benchmark is called ${unknown.join(", ")}. There are: ${names.join(", ")}.`);

for (const name of wanted.length > 0 ? wanted : names) {
  const bench = new Bench({ ...values, rounds: Number(values.rounds) });
  try {
    await (await import(`./targets/${name}.js`)).default(bench, values);
  } finally {
    await bench.dispose();
  }
}
