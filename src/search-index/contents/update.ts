// Bringing the index of contents up to the ledger. A landing adds one small segment, and small ones are merged.
import { mapInChunks } from "../../base/collections.js";
import { sha256 } from "../../base/hash.js";
import { isReserved, nameOf as fileNameOf } from "../../base/paths.js";
import type { Summary } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import { ATTRIBUTES_FILE, isRegular } from "../../git/tree.js";
import { diffTrees, listFiles } from "../../git/tree-walk.js";
import type { Snapshot } from "../../ledger/ledger.js";
import type { Converted } from "../documents/converted.js";
import { Converter } from "../documents/converter.js";
import { readingsOf } from "../documents/readings.js";
import type { Environment } from "../environment.js";
import { changedSummaries, summariesBetween } from "../summaries.js";
import { Collection } from "./collection.js";
import { commitDocuments, commitsBetween, type CommitRow } from "./commits.js";
import { fileAt, fileDocuments, type FileRow } from "./files.js";
import { Pages } from "./pages.js";
import { partName, Segment, SegmentWriter, type NewDocument, type SegmentInfo } from "./segment.js";

export const MANIFEST = "manifest";
export const convertedKey = (name: string): string => `text ${name}`;

/** A heavier segment is not written again in order to merge it, so that no catching up takes long. */
const MOST_MERGED_WEIGHT = 500_000;

export interface Manifest {
  chainId: string;
  /** The hash of the settings by which files were read. */
  settings: string;
  ledgerCommit?: string;
  trustedCommit?: string;
  summariesTree?: string | undefined;
  /** The commit up to which `commits` go. Only `find` needs them. */
  historyAt?: string;
  nextId: number;
  files: SegmentInfo[];
  commits: SegmentInfo[];
}

/** One catching up. It changes `manifest`, and saves it at the end. */
export class Update {
  private readonly pages: Pages;

  constructor(
    private readonly db: Environment,
    private readonly repo: Repository,
    private readonly snapshot: Snapshot,
    private readonly manifest: Manifest,
  ) {
    this.pages = new Pages(db);
  }

  async run(withHistory: boolean): Promise<void> {
    const { manifest, snapshot } = this;
    if (manifest.ledgerCommit !== snapshot.head.commit) await this.updateFiles();
    if (withHistory && manifest.historyAt !== manifest.trustedCommit) await this.updateCommits();
    this.db.transactionSync(() => this.pages.putValue(MANIFEST, manifest));
  }

  private async updateFiles(): Promise<void> {
    const { repo, manifest, pages } = this;
    const { head, state } = this.snapshot;
    const { trustedCommit } = head.entry;
    const summariesTree = await state.tableTree("summaries");
    const summaries = await changedSummaries(
      repo,
      await summariesBetween(repo, manifest.summariesTree, summariesTree),
    );

    const tree = await repo.objects.treeOf(trustedCommit);
    const changed = await this.changedFiles(tree);
    const stored = new Collection<FileRow>(pages, manifest.files);
    const outdated: FileRow[] = [];
    for (const path of stored.size > 0 ? new Set([...changed.keys(), ...summaries.keys()]) : []) {
      const document = fileAt(stored, path);
      if (document === undefined) continue;
      outdated.push(stored.row(document));
      if (!changed.has(path)) changed.set(path, stored.row(document).oid);
      stored.markDead(document);
    }
    const added = [...changed].flatMap(([path, oid]) => (oid ? [{ path, oid }] : []));
    const files = [...this.takeApart<FileRow>(manifest.files, added.length), ...added];
    if (manifest.summariesTree) {
      await mapInChunks(files, async ({ path }) => {
        const summary = summaries.get(path) ?? (await state.get("summaries", sha256(path)));
        if (summary) summaries.set(path, summary);
      });
    }
    await this.addFiles(tree, files, summaries);
    this.forgetTexts(outdated);
    Object.assign(manifest, { ledgerCommit: head.commit, trustedCommit, summariesTree });
  }

  /** The new blob of each path that must be read again; undefined where no regular file is left. */
  private async changedFiles(tree: string): Promise<Map<string, string | undefined>> {
    const { repo, manifest } = this;
    const earlier = manifest.trustedCommit && (await repo.objects.treeOf(manifest.trustedCommit));
    const changes = (await diffTrees(repo.objects, earlier, tree)).filter(({ path }) => !isReserved(path));
    const changed = new Map(
      changes.map(({ path, after }) => [path, isRegular(after) ? after!.oid : undefined]),
    );
    if (!earlier || !changes.some(({ path }) => fileNameOf(path) === ATTRIBUTES_FILE)) return changed;
    const files = (await listFiles(repo.objects, tree)).filter(
      (file) => isRegular(file) && !isReserved(file.path),
    );
    const paths = files.map(({ path }) => path);
    const [before, after] = await Promise.all([
      readingsOf(repo, earlier, paths),
      readingsOf(repo, tree, paths),
    ]);
    for (const { path, oid } of files)
      if (JSON.stringify(before.get(path)) !== JSON.stringify(after.get(path))) changed.set(path, oid);
    return changed;
  }

  private async addFiles(
    tree: string,
    files: FileRow[],
    summaries: Map<string, Summary | undefined>,
  ): Promise<void> {
    const { repo, pages, db } = this;
    if (files.length === 0) return;
    const readings = await readingsOf(
      repo,
      tree,
      files.map(({ path }) => path),
    );
    const remember = async (name: string, convert: () => Promise<Converted>): Promise<Converted> => {
      const known = pages.value<Converted>(convertedKey(name));
      const converted = known ?? (await convert());
      if (!known) db.transactionSync(() => pages.putValue(convertedKey(name), converted));
      return converted;
    };
    await Converter.lend(repo, (converter) => {
      const sources = {
        repo,
        converter,
        readings,
        remember,
        summaryOf: (path: string) => summaries.get(path),
      };
      return this.append(this.manifest.files, fileDocuments(sources, files));
    });
  }

  /** Drops the text of each document that no file holds any more. */
  private forgetTexts(outdated: readonly FileRow[]): void {
    const names = new Set(outdated.flatMap(({ converted }) => converted ?? []));
    if (names.size === 0) return;
    const files = new Collection<FileRow>(this.pages, this.manifest.files);
    files.rows().forEach(({ converted }, document) => files.live[document] && names.delete(converted!));
    this.db.transactionSync(() => names.forEach((name) => this.db.removeSync(convertedKey(name))));
  }

  private async updateCommits(): Promise<void> {
    const { repo, manifest } = this;
    const to = manifest.trustedCommit!;
    const continues = manifest.historyAt && (await repo.isAncestor(manifest.historyAt, to));
    if (!continues) for (const info of manifest.commits.splice(0)) this.remove(info);
    const added = await commitsBetween(repo, continues ? manifest.historyAt : undefined, to);
    const again = this.takeApart<CommitRow>(manifest.commits, added.length).map(([commit]) => commit);
    await this.append(manifest.commits, commitDocuments(repo, this.snapshot.state, [...again, ...added]));
    manifest.historyAt = to;
  }

  /**
   * Removes the segments that are better written again, and returns their live rows: those that are mostly dead,
   * and the last ones while they are no larger than what is being added. So their number grows only as a logarithm.
   */
  private takeApart<Row>(infos: SegmentInfo[], adding: number): Row[] {
    const liveIn = ({ documents, dead }: SegmentInfo): number => documents - dead.length;
    const taken = new Set(infos.filter((info) => liveIn(info) < info.documents / 3));
    let size = adding;
    for (const info of infos.toReversed()) {
      if (liveIn(info) > size || info.weight > MOST_MERGED_WEIGHT) break;
      size += liveIn(info);
      taken.add(info);
    }
    return infos
      .filter((info) => taken.has(info))
      .flatMap((info) => {
        const dead = new Set(info.dead);
        const rows = new Segment<Row>(this.pages, info).rows().filter((_, document) => !dead.has(document));
        infos.splice(infos.indexOf(info), 1);
        this.remove(info);
        return rows;
      });
  }

  private remove({ id }: SegmentInfo): void {
    this.db.transactionSync(() => this.pages.removeAll(partName(id)));
  }

  private async append<Row>(infos: SegmentInfo[], documents: AsyncIterable<NewDocument<Row>>): Promise<void> {
    let writer = new SegmentWriter<Row>();
    const flush = (): void =>
      void this.db.transactionSync(() => infos.push(writer.write(this.pages, this.manifest.nextId++)));
    for await (const document of documents) {
      writer.add(document);
      if (!writer.isFull) continue;
      flush();
      writer = new SegmentWriter();
    }
    if (!writer.isEmpty) flush();
  }
}
