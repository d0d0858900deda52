import assert from "node:assert/strict";
import {
  assertLandedOnce,
  collectMany,
  published,
  randomCuts,
  unreliableLink,
  writerOf,
} from "../../test/support/remotes.js";

const EACH = 25;

const oneByOne = async (db, ids) => {
  for (const changesetId of ids) await db.apply({ changesetId });
};

const together = (db, ids) => Promise.all(ids.map((changesetId) => db.apply({ changesetId })));

/** The milliseconds per changeset when `count` clones, each with its own key, write through one bare remote. */
async function race(world, { count, apply, cutOff }) {
  const owner = await published(world);
  const link = cutOff && (await unreliableLink(owner.bare, randomCuts(1)));
  const [clones, work] = [[], []];
  while (clones.length < count) {
    const clone = await writerOf(owner);
    work.push(await collectMany(clone, `clone-${clones.length}`, EACH));
    if (link) clone.git("config", "remote.origin.pushurl", link.url);
    clones.push(clone);
  }
  for (const { db } of clones) await db.sync();
  const started = performance.now();
  await Promise.all(clones.map(({ db }, index) => apply(db, work[index])));
  const each = (performance.now() - started) / (count * EACH);
  await assertLandedOnce(owner, clones, count * EACH);
  const cuts = link ? Object.values(link.cuts) : [];
  assert.ok(cuts.every(Boolean));
  return { each, cuts: cuts.reduce((sum, amount) => sum + amount, 0) };
}

const RUNS = [
  ...[1, 2, 4, 8].map((count) => ({ count, apply: oneByOne })),
  ...[1, 2, 4, 8].map((count) => ({ count, apply: together })),
  { count: 4, apply: oneByOne, cutOff: true },
];

export default async function sharedChain(bench) {
  let alone;
  for (const run of RUNS) {
    const { each, cuts } = await race(bench.world, run);
    alone ??= each;
    const manner = run.apply === together ? "all at once" : "one by one";
    bench.report({
      work: `apply through one remote, ${run.count} × ${EACH} changesets ${manner}${cuts ? ", pushes cut off" : ""}`,
      ours: each,
      baseline: alone,
      against: "one clone, one by one",
      notes: `${(1000 / each).toPrecision(3)} a second, each landed once${cuts ? `; ${cuts} pushes cut off` : ""}`,
    });
  }
}
