/**
 * The places of the bytes that are not 0. A command ends before V8 has compiled a loop over every file of a large
 * repository, so an expression skips the rest.
 */
export function nonZero({ buffer, byteOffset, length }: Uint8Array): number[] {
  const places: number[] = [];
  for (const { index, 0: run } of Buffer.from(buffer, byteOffset, length)
    .toString("latin1")
    .matchAll(/[^\0]+/g))
    for (let at = 0; at < run.length; at++) places.push(index + at);
  return places;
}
