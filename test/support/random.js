/** A small seeded generator (a 32-bit linear congruence), so that a failing case can be run again. */
export function seeded(seed) {
  let state = Math.imul(seed, 2654435761) >>> 0;
  const next = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const below = (limit) => Math.floor(next() * limit);
  return {
    below,
    chance: (probability) => next() < probability,
    pick: (items) => items[below(items.length)],
    times: (most, make) => Array.from({ length: 1 + below(most) }, (_, index) => make(index)),
  };
}

/** The seeds of a property test. SEEDS=500 runs more of them. */
export const seeds = (count) =>
  Array.from({ length: Number(process.env.SEEDS ?? count) }, (_, index) => index + 1);
