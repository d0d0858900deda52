import assert from "node:assert/strict";
import { probes } from "../../../dist/features/land/queue/culprits.js";
import { test } from "../../support/suite.js";

/** Plays the queue's leader on `length` landings, and returns how many rounds of checks it took. */
function roundsFor(length, culprits, width) {
  let stack = Array.from({ length }, (_, position) => culprits.includes(position));
  let [failing, hasBlamed, rounds] = [-1, false, 0];
  while (stack.length > 0) {
    if (failing === 0) {
      assert.ok(stack.shift(), "only a culprit is blamed");
      [failing, hasBlamed] = [-1, true];
      continue;
    }
    const positions = probes({ length: stack.length, failing, width, hasBlamed });
    assert.ok(positions.length > 0 && new Set(positions).size === positions.length);
    assert.ok(positions.length <= width && positions.every((position) => position in stack));
    const fails = (position) => stack.slice(0, position + 1).includes(true);
    const landed = (positions.findLast((position) => !fails(position)) ?? -1) + 1;
    failing = Math.max((positions.find(fails) ?? failing) - landed, -1);
    stack = stack.slice(landed);
    rounds++;
  }
  return rounds;
}

const upTo = (length) => Array.from({ length }, (_, index) => index);

test("two jobs find one culprit of 32 within five rounds, and two in under eight on average", () => {
  assert.equal(roundsFor(32, [], 2), 1);
  assert.equal(Math.max(...upTo(32).map((one) => roundsFor(32, [one], 2))), 5);
  const rounds = upTo(32).flatMap((second) => upTo(second).map((first) => roundsFor(32, [first, second], 2)));
  assert.equal(Math.max(...rounds), 9);
  assert.ok(rounds.reduce((sum, each) => sum + each) / rounds.length < 7.6);
  assert.equal(roundsFor(32, [9, 22], 2), 7);
});

test("the search ends within its bound for every length, place and number of jobs", () => {
  for (const width of [1, 2, 3, 8, 64])
    for (let length = 1; length <= 40; length++)
      for (const culprit of upTo(length))
        assert.ok(
          roundsFor(length, [culprit], width) <= 2 + Math.ceil(Math.log(length) / Math.log(width + 1)),
        );
});
