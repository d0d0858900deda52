// The two halves of BM25, and picking the highest scores.
const SATURATION = 1.2;

/** The worth of a term that `holders` of `documents` hold. */
export const rarity = (holders: number, documents: number): number =>
  Math.log(1 + (documents - holders + 0.5) / (holders + 0.5));

/** The worth of `count` occurrences in a text that is `length` times as long as the average. */
export const saturation = (count: number, length: number): number =>
  (count * (SATURATION + 1)) / (count + SATURATION * (0.25 + 0.75 * length));

/** The places of the `most` highest scores above 0, best first. */
export function best(scores: Float32Array, most: number): number[] {
  let places: number[] = [];
  let floor = 0;
  const trim = (): number[] => places.sort((left, right) => scores[right]! - scores[left]!).slice(0, most);
  for (let place = 0; place < scores.length; place++) {
    if (scores[place]! <= floor || places.push(place) < 2 * most + 16) continue;
    places = trim();
    floor = scores[places.at(-1)!]!;
  }
  return trim();
}
