// Which stacks to check next, so that the first culprit is found in few rounds.

/** A stack this long is likely to hold a culprit, and one more check costs little beside its landings. */
const LONG_STACK = 16;

export interface Search {
  /** How many landings are stacked. */
  length: number;
  /** The position of the shortest stack that is known to fail, or -1. */
  failing: number;
  /** How many stacks can be checked at once. */
  width: number;
  /** Whether a culprit has already been found among those that waited with them. */
  hasBlamed: boolean;
}

/** Each stack is named by its last position. Until one has failed, the whole stack is among them. */
export function probes({ length, failing, width, hasBlamed }: Search): number[] {
  if (failing >= 0) return cuts(failing + 1, width + 1, width + 1);
  const parts = hasBlamed || length >= LONG_STACK ? width : 1;
  return [...cuts(length, parts, width + 1), length - 1];
}

/**
 * The last positions of all parts but the last. A later round splits a part in `ways`, so its cost steps up at each
 * power of `ways`. The parts in front get the cheaper size, because the first of several culprits tends to be there.
 */
function cuts(length: number, parts: number, ways: number): number[] {
  if (parts >= length) return Array.from({ length: length - 1 }, (_, position) => position);
  let large = ways;
  while (large * parts < length) large *= ways;
  return Array.from({ length: parts - 1 }, (_, index) => {
    const [inFront, behind] = [index + 1, parts - index - 1];
    return Math.max((inFront * large) / ways, length - behind * large) - 1;
  });
}
