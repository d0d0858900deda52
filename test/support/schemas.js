import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { PROJECT } from "./programs.js";

const DIRECTORY = join(PROJECT, "schemas");
let ajv;

/** Checks `value` against a file in schemas/, read as any other program would read it. */
export function assertFits(file, value) {
  if (!ajv) {
    ajv = new Ajv({ discriminator: true, validateSchema: false });
    for (const name of readdirSync(DIRECTORY, { recursive: true }).filter((found) =>
      found.endsWith(".json"),
    )) {
      ajv.addSchema({ ...JSON.parse(readFileSync(join(DIRECTORY, name), "utf8")), $id: `file:///${name}` });
    }
  }
  assert.ok(
    ajv.validate(`file:///${file}`, value),
    `${file}: ${ajv.errorsText()} in ${JSON.stringify(value)}`,
  );
}

/** Checks what `git awbs ARGS --json` printed. */
export function assertCommandOutput(args, output) {
  if (!output.ok) return assertFits("error.json", output);
  const files = [3, 2, 1].map((length) => `results/${args.slice(0, length).join("-")}.json`);
  return assertFits(
    files.find((file) => existsSync(join(DIRECTORY, file))) ?? `results/${args[1]}.json`,
    output,
  );
}
