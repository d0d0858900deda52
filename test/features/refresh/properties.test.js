import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded, seeds } from "../../support/random.js";
import { test } from "../../support/suite.js";

const clashes = (left, right) => `${left}/`.startsWith(`${right}/`) || `${right}/`.startsWith(`${left}/`);
const same = (left, right) => JSON.stringify(left) === JSON.stringify(right);
const differing = (left, right) =>
  Object.keys({ ...left, ...right }).filter((path) => !same(left[path], right[path]));

/** Random writes and deletions among so few names that files, links and directories keep replacing each other. */
function shuffle(random, place, most) {
  random.times(most, () => {
    const path = random.times(3, () => random.pick(["a", "b", "c", "d"])).join("/");
    const text = `${random.below(1e9)}\n`;
    for (const other of Object.keys(place.files())) if (clashes(other, path)) place.write({ [other]: null });
    place.write({ [path]: random.pick([text, text, { executable: text }, { link: text.trim() }, null]) });
  });
  return place.files();
}

test("a refresh gives the three-way result, or a conflict that loses neither side", async (world) => {
  const repo = await world.database({ start: "" });
  const other = await repo.view({ write: ["."], noGit: true });
  for (const seed of seeds(12)) {
    const random = seeded(seed);
    const ws = await repo.view({ write: ["."] });
    const [base, ours, theirs] = [ws.files(), shuffle(random, ws, 3), shuffle(random, other, 5)];
    await repo.db.apply({ workspace: other.dir, refresh: true });
    const [mine, incoming] = [differing(base, ours), differing(base, theirs)];
    const { conflicts } = await repo.db.refreshView({ workspace: ws.dir, merge: true });
    const result = ws.files();
    const disputed = conflicts.map(({ path }) => path);
    for (const path of disputed)
      assert.ok(incoming.includes(path) && mine.some((own) => clashes(own, path)), `seed ${seed}: ${path}`);
    for (const path of Object.keys({ ...base, ...ours, ...theirs })) {
      if (!disputed.includes(path))
        assert.deepEqual(result[path], (mine.includes(path) ? ours : theirs)[path], `seed ${seed}: ${path}`);
      else if (ours[path])
        assert.ok(
          JSON.stringify(result[path]).includes(/\d+/.exec(JSON.stringify(ours[path]))[0]),
          `seed ${seed}: ${path}`,
        );
    }
    const { status, changes } = await repo.db.collect({ workspace: ws.dir });
    assert.equal(status, disputed.length > 0 ? "invalid" : "valid", `seed ${seed}`);
    if (status === "valid")
      assert.deepEqual(
        changes.map(({ path }) => path),
        differing(theirs, result).sort(),
        `seed ${seed}`,
      );
  }
});

test("after a landing that was merged, the workspace gets the merge and does not undo the other side", async (world) => {
  const repo = await world.database({ list: "1\n2\n3\n4\n5\n" });
  const ws = (await repo.view({ write: ["."] })).write({ list: "mine\n2\n3\n4\n5\n" });
  await repo.land({ list: "1\n2\n3\n4\ntheirs\n" });
  await repo.db.apply({ workspace: ws.dir, merge: true, refresh: true });
  assert.deepEqual([ws.read("list"), ws.git("status", "--porcelain")], ["mine\n2\n3\n4\ntheirs\n", ""]);
});

test("after a refresh, Git still sees an edit that kept the size and the second of its file", async (world) => {
  const repo = await world.database();
  await sleep(1000 - (Date.now() % 1000));
  const [unused, used] = await Promise.all(
    [1, 2].map(async () => (await repo.view({ write: ["src"] })).write({ "src/a.txt": "1\n" })),
  );
  used.git("update-index", "--index-version", "4");
  await Promise.all([repo.land({ "src/b.txt": "theirs" }), sleep(1100)]);
  for (const ws of [unused, used]) {
    await repo.db.refreshView({ workspace: ws.dir });
    assert.equal(ws.git("status", "--porcelain"), " M src/a.txt");
  }
});
