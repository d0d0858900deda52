import assert from "node:assert/strict";
import { byPath } from "../../dist/base/paths.js";
import { encodeIndex } from "../../dist/git/index-file.js";
import { StoredIndex } from "../../dist/git/stored-index.js";
import { seeded } from "../support/random.js";
import { test } from "../support/suite.js";

const PATHS = ["a", "a.b", "a/b", "abcdefgh", "é", "raw\udcff", "long/".repeat(900), "z/1", "z/2", "z/3"];

test("a patched index is the one that encoding its entries anew gives", () => {
  const random = seeded(1);
  const some = () => PATHS.filter(() => random.below(2) === 0);
  for (let round = 0; round < 300; round++) {
    const [format, digits] = round % 2 ? ["sha1", 40] : ["sha256", 64];
    const entryOf = (path, digit) => ({ path, mode: "100644", oid: digit.repeat(digits) });
    const before = some().map((path) => entryOf(path, "1"));
    const edits = some().map((path) => ({ path, entry: random.below(3) ? entryOf(path, "2") : undefined }));
    const after = [
      ...before.filter(({ path }) => !edits.some((edit) => edit.path === path)),
      ...edits.flatMap(({ entry }) => entry ?? []),
    ];
    const parts = new StoredIndex(format, encodeIndex(format, before.toSorted(byPath))).patched(
      edits.toSorted(byPath),
    );
    assert.deepEqual(Buffer.concat(parts), encodeIndex(format, after.toSorted(byPath)));
  }
});
