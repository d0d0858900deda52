import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { sourceFiles } from "../support/source.js";
import { test } from "../support/suite.js";

/** A feature, or a directory at the top of src/. */
const directoryOf = (path) => path.split("/", path.startsWith("features/") ? 2 : 1).join("/");

/** For each directory, the others that it imports from, each with a file that does so. */
function importsByDirectory() {
  const imports = new Map();
  for (const { path, text } of sourceFiles()) {
    const from = directoryOf(path);
    if (!imports.has(from)) imports.set(from, new Map());
    for (const [, target] of text.matchAll(/(?:from |import\(\s*)"(\.[^"]+)"/g)) {
      const to = directoryOf(join(dirname(path), target));
      if (to !== from) imports.get(from).set(to, path);
    }
  }
  return imports;
}

test("no directories import each other in a circle, not even for a type or through `await import`", () => {
  const imports = importsByDirectory();
  assert.ok(imports.get("features/run").has("features/land"));
  const cleared = new Set();
  const visit = (directory, way) => {
    const start = way.findIndex((path) => directoryOf(path) === directory);
    assert.equal(
      start,
      -1,
      `each of these imports from the directory of the next: ${way.slice(start).join(", ")}`,
    );
    if (cleared.has(directory)) return;
    for (const [next, path] of imports.get(directory) ?? []) visit(next, [...way, path]);
    cleared.add(directory);
  };
  for (const directory of imports.keys()) visit(directory, []);
});
