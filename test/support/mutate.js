const INSERTS = [
  "\0",
  "\n",
  "\n\n",
  " ",
  '"',
  "null",
  "[]",
  "{}",
  "-1",
  "1e999",
  "99999999999999999999",
  "../",
  "\\u0000",
  "\ud800",
  "\xff\xff\xff\xff",
];

/** `bytes` with a few flips, cuts, repeats and insertions. */
export function mutate(random, bytes) {
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    const at = random.below(bytes.length);
    const [before, after] = [bytes.subarray(0, at), bytes.subarray(at)];
    const middle = random.pick([
      () => [Buffer.of(random.below(256)), after.subarray(1)],
      () => [after.subarray(1 + random.below(20))],
      () => [after.subarray(0, random.below(80)), after],
      () => [Buffer.from(random.pick(INSERTS), "latin1"), after.subarray(random.below(3))],
      () => [],
    ])();
    bytes = Buffer.concat([before, ...middle]);
  }
  return bytes;
}
