// The tree of an entry's commit: the state of the database once that entry has been applied.
import { getOrCreate, mapInChunks } from "../base/collections.js";
import { canonicalJson } from "../base/hash.js";
import type { ClosedView, Contract, Schemas } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import type { ObjectBatch, Objects } from "../git/objects.js";
import { asDirectory, DIRECTORY, REGULAR } from "../git/tree.js";
import { invalidLedger } from "./errors.js";
import { findRow, listRows, writeRows, type TableRow } from "./fan-out.js";
import { branchRef } from "./ref-names.js";

const FILES = { chain: "ChainRecord", keys: "KeyRing", policy: "Policy" } as const;

const TABLES = {
  "open-views": "Contract",
  "closed-views": "ClosedView",
  changesets: "SettledChangeset",
  /** By the SHA-256 of the operation id. */
  operations: "UsedOperation",
  /** By the SHA-256 of the path. */
  summaries: "Summary",
  tasks: "Task",
} as const;

/** Plain text by data commit, laid out as Git lays out notes, so that the notes ref can share the tree. */
const NOTES = "notes";

type FileName = keyof typeof FILES;
type TableName = keyof typeof TABLES;
type FileRecord<F extends FileName> = Schemas[(typeof FILES)[F]];
type TableRecord<T extends TableName> = Schemas[(typeof TABLES)[T]];

const digitsOf = (table: TableName | typeof NOTES): number => (table === NOTES ? 2 : 1);

export type ViewRecord =
  { contract: Contract; state: "open"; receipt?: undefined; revokedBy?: undefined } | ClosedView;

export class LedgerState {
  constructor(
    readonly objects: Objects,
    /** Undefined before genesis. */
    readonly tree: string | undefined,
  ) {}

  async file<F extends FileName>(name: F): Promise<FileRecord<F>> {
    const blob = (await this.objects.tree(this.tree)).get(name)?.oid;
    if (!blob) throw invalidLedger(`its state has no ${name}`);
    return this.parse(FILES[name], blob);
  }

  async tableTree(table: TableName | typeof NOTES): Promise<string | undefined> {
    return asDirectory((await this.objects.tree(this.tree)).get(table));
  }

  async blobOf(table: TableName | typeof NOTES, key: string): Promise<string | undefined> {
    return findRow(this.objects, await this.tableTree(table), key, digitsOf(table));
  }

  /** The blob of each key that starts with `prefix`. */
  async blobs(table: TableName, prefix = ""): Promise<Map<string, string>> {
    return listRows(this.objects, await this.tableTree(table), prefix);
  }

  async get<T extends TableName>(table: T, key: string): Promise<TableRecord<T> | undefined> {
    const blob = await this.blobOf(table, key);
    return blob === undefined ? undefined : this.record(table, blob);
  }

  record<T extends TableName>(table: T, blob: string): Promise<TableRecord<T>> {
    return this.parse(TABLES[table], blob);
  }

  async all<T extends TableName>(table: T): Promise<TableRecord<T>[]> {
    return mapInChunks([...(await this.blobs(table)).values()], (blob) => this.record(table, blob));
  }

  async note(commit: string): Promise<string | undefined> {
    const blob = await this.blobOf(NOTES, commit);
    return blob && this.objects.text(blob, "blob");
  }

  async view(viewId: string): Promise<ViewRecord | undefined> {
    const contract = await this.get("open-views", viewId);
    return contract ? { contract, state: "open" } : this.get("closed-views", viewId);
  }

  /** Whether `commit` is, or once was, the trusted commit. */
  async hasTrusted(commit: string): Promise<boolean> {
    return (
      (await this.blobOf(NOTES, commit)) !== undefined || (await this.file("chain")).startCommit === commit
    );
  }

  private async parse<N extends (typeof FILES)[FileName] | (typeof TABLES)[TableName]>(
    name: N,
    blob: string,
  ): Promise<Schemas[N]> {
    const damaged = (problem: string): ReturnType<typeof invalidLedger> =>
      invalidLedger(`state record ${blob}: ${problem}`);
    return parseRecord(name, await this.objects.text(blob, "blob"), damaged);
  }
}

export const protectedRef = async (state: LedgerState): Promise<string> =>
  branchRef((await state.file("policy")).protectedBranch);

/** The changes that one entry makes to the state. */
export class StateWrites {
  private readonly files = new Map<FileName, string>();
  private readonly tables = new Map<TableName | typeof NOTES, TableRow[]>();

  constructor(private readonly batch: ObjectBatch) {}

  setFile<F extends FileName>(name: F, record: FileRecord<F>): void {
    this.files.set(name, this.batch.add("blob", canonicalJson(record)));
  }

  /** Null removes the record. */
  set<T extends TableName>(table: T, key: string, record: TableRecord<T> | null): void {
    const json = record && canonicalJson(record);
    // Summaries come in bulk. As bytes, they stay out of the cache of texts.
    const blob = json && this.batch.add("blob", table === "summaries" ? Buffer.from(json) : json);
    this.addRow(table, [key, blob]);
  }

  setNote(commit: string, text: string): void {
    this.addRow(NOTES, [commit, this.batch.add("blob", text)]);
  }

  /** The tree that results from these writes. */
  async applyTo(tree: string | undefined): Promise<string> {
    const entries = new Map(await this.batch.tree(tree));
    for (const [name, oid] of this.files) entries.set(name, { mode: REGULAR, oid });
    await mapInChunks([...this.tables], async ([table, rows]) => {
      const oid = await writeRows(this.batch, entries.get(table)?.oid, rows, digitsOf(table));
      if (oid) entries.set(table, { mode: DIRECTORY, oid });
      else entries.delete(table);
    });
    return this.batch.addTree(entries);
  }

  private addRow(table: TableName | typeof NOTES, row: TableRow): void {
    getOrCreate(this.tables, table, () => []).push(row);
  }
}
