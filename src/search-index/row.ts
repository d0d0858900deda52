// A record as it is stored: a list, since field names would be a third of the index.
import type { Metadata } from "../format/types.js";
import { pathOf, type PathRecord } from "./record.js";

/** `oid` is null where it is the record's. */
type SummaryRow = [
  text: string,
  tags: string[],
  oid: string | null,
  resource: string | null,
  metadata: Metadata | null,
];

export type Row = [
  key: string,
  kind: PathRecord["kind"],
  oid: string,
  size: number | null,
  commit: string,
  seconds: number,
  changesetId: string | null,
  lastHeldBy: string | null,
  summary: SummaryRow | null,
];

export function toRow({ key, kind, oid, size, change, lastHeldBy, summary }: PathRecord): Row {
  const described: SummaryRow | null = summary
    ? [
        summary.text,
        summary.tags,
        summary.oid === oid ? null : summary.oid,
        summary.resource ?? null,
        summary.metadata ?? null,
      ]
    : null;
  return [
    key,
    kind,
    oid,
    size ?? null,
    change.commit,
    change.seconds,
    change.changesetId ?? null,
    lastHeldBy ?? null,
    described,
  ];
}

export function fromRow([
  key,
  kind,
  oid,
  size,
  commit,
  seconds,
  changesetId,
  lastHeldBy,
  summary,
]: Row): PathRecord {
  return {
    key,
    kind,
    oid,
    size: size ?? undefined,
    change: { commit, seconds, changesetId: changesetId ?? undefined },
    lastHeldBy: lastHeldBy ?? undefined,
    summary: summary
      ? {
          path: pathOf({ key }),
          text: summary[0],
          tags: summary[1],
          oid: summary[2] ?? oid,
          resource: summary[3] ?? undefined,
          metadata: summary[4] ?? undefined,
        }
      : undefined,
  };
}
