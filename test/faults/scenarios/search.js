import assert from "node:assert/strict";
import { SAMPLE } from "../../support/world.js";
import { assertHealthy } from "./common.js";

const BEFORE = { ...SAMPLE, "src/a.txt": "a zebra\n", "src/b.txt": "another zebra\n" };
const CHANGES = {
  "src/a.txt": "a horse\n",
  "lib/c.txt": "a zebra again\n",
  "src/deep/c.txt": "one more zebra\n",
};
const ZEBRAS = ["lib/c.txt", "src/b.txt", "src/deep/c.txt"];

const pathsOf = ({ entries }) => entries.map(({ path }) => path).sort();

/** With `catchingUp`, the index exists and lacks the last landing. */
const searching = (args, catchingUp) => async (world, options) => {
  const repo = await world.database(BEFORE, options);
  if (catchingUp) await repo.db.query({ grep: "zebra" });
  await repo.land(CHANGES);
  const check = async (answer) => {
    if (answer?.entries)
      assert.deepEqual(
        ZEBRAS.filter((path) => !pathsOf(answer).includes(path)),
        [],
      );
    assert.deepEqual(pathsOf(await repo.db.query({ grep: "zebra" })), ZEBRAS);
    assert.equal(pathsOf(await repo.db.find({ text: "horse", limit: 1 }))[0], "src/a.txt");
    await assertHealthy(repo);
    assert.deepEqual(pathsOf(await repo.db.query({ grep: "the fault" })), ["after"]);
    assert.equal(repo.git("status", "--porcelain"), "");
  };
  return { repo, args, check };
};

export const scenarios = {
  "index find, which builds the index of contents": searching(["index", "find", "zebra"], false),
  "index query --grep, which updates it": searching(["index", "query", "--grep", "zebra"], true),
};
