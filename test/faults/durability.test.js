// A kill leaves the page cache whole, so only the order of the syncs shows what a power loss would keep.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { traceDisk } from "../support/disk-trace.js";
import { CURRENT_GIT, which } from "../support/programs.js";
import { test } from "../support/suite.js";
import { SAMPLE } from "../support/world.js";

const LEDGER = "refs/awbs/ledger";

const filesUnder = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

/** Asserts that `path` got its name, with its content already on disk. Returns the events around that. */
function assertPlaced(events, path, when) {
  const index = events.findIndex(({ named }) => named === path);
  assert.notEqual(index, -1, `${path} was not in place before ${when}`);
  assert.ok(events[index].onDisk.has(path), `${path} got its name before it was synced`);
  return { before: events.slice(0, index), onDisk: events[index].onDisk, after: events.slice(index + 1) };
}

const assertSynced = (events, directory, when) =>
  assert.ok(
    events.some(({ synced }) => synced === directory),
    `${directory} was not synced before ${when}`,
  );

/** Runs a command whose first ref is the one that `refOf` names. Returns the events before that ref moved. */
function assertDurable(repo, args, refOf = () => LEDGER) {
  const [objects, tables] = [repo.path(".git/objects"), repo.path(".git/reftable")];
  const old = new Set(filesUnder(objects));
  const { answer, events, safeAtAnswer } = traceDisk(repo, args);
  const ref = repo.has(".git/reftable") ? join(tables, "tables.list") : repo.path(".git", refOf(answer));
  const { before, onDisk, after } = assertPlaced(events, ref, "the answer");
  assertSynced(after, dirname(ref), "the answer");

  const added = filesUnder(objects).filter((path) => !old.has(path));
  assert.ok(added.length > 0);
  for (const path of added)
    assert.ok(onDisk.has(path), `${path} was not synced and in place before the ref moved`);
  // Git writes a table's footer after it has synced the table, and cannot read any ref without that footer.
  for (const table of filesUnder(repo.path(".git")).filter((path) => path.endsWith(".ref")))
    if (events.some(({ named }) => named === table))
      assert.ok(safeAtAnswer.has(table), `${table} was not synced whole before the answer`);
  return before;
}

async function edited(repo, length) {
  const files = Array.from({ length }, (_, index) => [`src/${index}`, `${index} of ${length}\n`]);
  return (await repo.view({ write: ["src"], noGit: true })).write(Object.fromEntries(files)).dir;
}

for (const refs of ["files", "reftable"]) {
  const traced = (name, body) =>
    test.needs("strace and a current Git", which("strace") && CURRENT_GIT, `${name}, on ${refs}`, (world) => {
      if (refs === "reftable") world.usePrograms(CURRENT_GIT);
      return body(world, { init: refs === "reftable" ? ["--ref-format=reftable"] : [] });
    });

  traced("init syncs the key and the objects, then the genesis ref, then answers", (world, options) => {
    const before = assertDurable(world.repository(SAMPLE, options), ["init"]);
    const [key] = filesUnder(join(world.home, "keys"));
    const { after } = assertPlaced(before, key, "the genesis");
    for (const directory of [dirname(key), join(world.home, "keys"), world.home])
      assertSynced(after, directory, "the genesis");
  });

  // Objects are stored in three ways: one by one, in a batch of Git's, and as a pack.
  traced("apply syncs the objects, then the ledger ref, then answers", async (world, options) => {
    const repo = await world.database(SAMPLE, options);
    for (const length of [1, 60, 300])
      assertDurable(repo, ["apply", "--workspace", await edited(repo, length)]);
  });

  traced("collect syncs the objects, then the changeset's ref, then answers", async (world, options) => {
    const repo = await world.database(SAMPLE, options);
    const args = ["changeset", "collect", "--workspace", await edited(repo, 1)];
    assertDurable(repo, args, ({ changesetId }) => `refs/awbs/changesets/${changesetId}`);
  });
}
