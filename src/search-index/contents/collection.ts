// The segments of files, or of commits, read as one list of documents with numbers from 0 on.
import { getOrCreate } from "../../base/collections.js";
import { gramsOf } from "./grams.js";
import type { Need } from "./needs.js";
import type { Pages } from "./pages.js";
import type { TakePosting } from "./postings.js";
import { Segment, type SegmentInfo } from "./segment.js";
import { FIELDS, inField, type Field } from "./terms.js";

export class Collection<Row> {
  readonly size: number = 0;
  /** 1 for each document that is not dead. */
  readonly live: Uint8Array;
  private readonly parts: { segment: Segment<Row>; first: number }[] = [];

  constructor(pages: Pages, infos: readonly SegmentInfo[]) {
    for (const info of infos) {
      this.parts.push({ segment: new Segment(pages, info), first: this.size });
      this.size += info.documents;
    }
    this.live = new Uint8Array(this.size).fill(1);
    for (const { segment, first } of this.parts)
      for (const document of segment.info.dead) this.live[first + document] = 0;
  }

  row(document: number): Row {
    const { segment, first } = this.partOf(document);
    return segment.rows(document - first, document - first + 1)[0]!;
  }

  /** Those of dead documents too. */
  rows(): Row[] {
    return this.parts.flatMap(({ segment }) => segment.rows());
  }

  flags(): Uint8Array {
    return Buffer.concat(this.parts.map(({ segment }) => segment.flags()));
  }

  /** The number of words in the text of each document. */
  lengths(): Uint32Array {
    const lengths = new Uint32Array(this.size);
    for (const { segment, first } of this.parts) lengths.set(segment.lengths(), first);
    return lengths;
  }

  eachPosting(field: Field, hash: number, take: TakePosting): void {
    for (const { segment, first } of this.parts) {
      segment.eachPosting(inField(hash, FIELDS[field]), (document, count) => {
        if (this.live[first + document]) take(first + document, count);
      });
    }
  }

  /** Keys are hashes, so `isIt` confirms the row. */
  withKey(key: number, isIt: (row: Row) => boolean): number | undefined {
    const documents: number[] = [];
    this.eachPosting("wholePath", key, (document) => documents.push(document));
    return documents.find((document) => isIt(this.row(document)));
  }

  candidates(need: Need): number[] {
    const grams = new Map<string, number[]>();
    const gramsFor = (text: string): number[] => getOrCreate(grams, text, () => gramsOf(text));
    return this.parts
      .flatMap(({ segment, first }) => segment.candidates(need, gramsFor).map((document) => first + document))
      .filter((document) => this.live[document]);
  }

  /** Notes the death in the segment's info, which the caller saves. */
  markDead(document: number): void {
    const { segment, first } = this.partOf(document);
    segment.info.dead.push(document - first);
    this.live[document] = 0;
  }

  private partOf(document: number): { segment: Segment<Row>; first: number } {
    return this.parts.findLast(({ first }) => first <= document)!;
  }
}
