// The index of contents. It has its own file and its own lock, so that only those who need it wait while it is built.
import { hasCode } from "../../base/errors.js";
import type { Ledger } from "../../ledger/ledger.js";
import { remove } from "../../system/files.js";
import type { Converted } from "../documents/converted.js";
import { readingSettings } from "../documents/readings.js";
import { loadLmdb, readEnvironment, writeEnvironment, type Lmdb } from "../environment.js";
import { IndexSite, isSealed, verifiedCommit } from "../site.js";
import { Collection } from "./collection.js";
import type { CommitRow } from "./commits.js";
import type { FileRow } from "./files.js";
import { Pages } from "./pages.js";
import { convertedKey, MANIFEST, Update, type Manifest } from "./update.js";

/** It lasts only while it is lent. */
export interface Contents {
  trustedCommit: string;
  files: Collection<FileRow>;
  /** Empty or behind, unless the history was asked for. */
  commits: Collection<CommitRow>;
  convertedOf(row: FileRow): Converted | undefined;
}

export class ContentIndex {
  private readonly site: IndexSite;

  constructor(
    private readonly ledger: Ledger,
    home: string,
  ) {
    this.site = new IndexSite(ledger.repo, home, "contents");
  }

  /** Lends `work` the index, caught up with the ledger. */
  async read<T>(work: (contents: Contents) => T, { withHistory = false } = {}): Promise<T> {
    const { site, ledger } = this;
    const [verified, lmdb] = await Promise.all([verifiedCommit(ledger), loadLmdb()]);
    const settings = readingSettings(ledger.repo);
    const lend = (): T => this.open(lmdb, (pages, manifest) => work(contentsOf(pages, manifest)));
    site.hideFromGit();
    return site.lock.hold(async () => {
      try {
        const found =
          isSealed(site.directory) &&
          this.open(lmdb, (pages, manifest) => {
            const isCurrent =
              manifest.ledgerCommit === verified &&
              manifest.settings === settings &&
              (!withHistory || manifest.historyAt === manifest.trustedCommit);
            return { manifest, answer: isCurrent && { value: work(contentsOf(pages, manifest)) } };
          });
        if (found && found.answer) return found.answer.value;
        if (found && (await this.update(lmdb, settings, withHistory, found.manifest))) return lend();
      } catch (error) {
        // A rebuild mends a fault of the index, and meets any other fault again.
        if (hasCode(error, "E_IO")) throw error;
      }
      remove(site.directory);
      await this.update(lmdb, settings, withHistory);
      return lend();
    });
  }

  async rebuild(): Promise<void> {
    await this.site.lock.hold(async () => remove(this.site.directory));
    await this.read(() => undefined, { withHistory: true });
  }

  private open<T>(lmdb: Lmdb, work: (pages: Pages, manifest: Manifest) => T): T {
    return readEnvironment(lmdb, this.site.directory, (db) => {
      const pages = new Pages(db);
      return work(pages, pages.value<Manifest>(MANIFEST)!);
    });
  }

  /** False if `from` cannot be continued. An update that is cut off leaves the file without its seal. */
  private async update(
    lmdb: Lmdb,
    settings: string,
    withHistory: boolean,
    from?: Manifest,
  ): Promise<boolean> {
    const snapshot = await this.ledger.read();
    const { chainId } = snapshot.head;
    if (from && (from.chainId !== chainId || from.settings !== settings)) return false;
    const manifest = from ?? { chainId, settings, nextId: 0, files: [], commits: [] };
    await writeEnvironment(lmdb, this.site.directory, (db) =>
      new Update(db, this.ledger.repo, snapshot, manifest).run(withHistory),
    );
    return true;
  }
}

const contentsOf = (pages: Pages, { trustedCommit, files, commits }: Manifest): Contents => ({
  trustedCommit: trustedCommit!,
  files: new Collection(pages, files),
  commits: new Collection(pages, commits),
  convertedOf: ({ converted }) => (converted ? pages.value<Converted>(convertedKey(converted)) : undefined),
});
