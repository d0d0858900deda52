import { renameSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.js";
import type { Ledger } from "../ledger/ledger.js";
import { remove } from "../system/files.js";
import { withScratchPath } from "../system/scratch.js";
import { loadLmdb, type Lmdb } from "./environment.js";
import { IndexSite, isSealed, verifiedCommit } from "./site.js";
import { Store, type Position } from "./store.js";
import { build, indexNewEntries } from "./update.js";

/** The index of paths of one repository. It holds nothing open between calls. */
export class PathIndex {
  private readonly site: IndexSite;

  constructor(
    private readonly ledger: Ledger,
    home: string,
  ) {
    this.site = new IndexSite(ledger.repo, home, "index");
  }

  /** Lends `work` the index, caught up with the ledger. */
  async read<T>(work: (store: Store) => T): Promise<T> {
    const { site } = this;
    const [verified, lmdb] = await Promise.all([verifiedCommit(this.ledger), loadLmdb()]);
    site.hideFromGit();
    return site.lock.hold(async () => {
      const answer = isSealed(site.directory) && (await this.readExisting(lmdb, verified, work));
      if (answer) return answer.value;
      await this.withDraft(lmdb, async (draft) => this.install(draft));
      return Store.read(lmdb, site.directory, work);
    });
  }

  /** Others go on reading the old index until the new one is whole. */
  async rebuild(): Promise<Position> {
    const [, lmdb] = await Promise.all([verifiedCommit(this.ledger), loadLmdb()]);
    this.site.hideFromGit();
    return this.withDraft(lmdb, (draft) => this.site.lock.hold(async () => this.install(draft)));
  }

  private async readExisting<T>(
    lmdb: Lmdb,
    verified: string,
    work: (store: Store) => T,
  ): Promise<{ value: T } | undefined> {
    const { ledger, site } = this;
    try {
      const { position, answer } = Store.read(lmdb, site.directory, (store) => ({
        position: store.position,
        answer: store.position.ledgerCommit === verified && { value: work(store) },
      }));
      if (answer) return answer;
      if (!(await indexNewEntries(lmdb, site.directory, ledger.repo, await ledger.read(), position)))
        return undefined;
      return { value: Store.read(lmdb, site.directory, work) };
    } catch (error) {
      if (hasCode(error, "E_IO")) throw error;
      // A rebuild mends a fault of the index, and meets any other fault again.
      return undefined;
    }
  }

  private withDraft(lmdb: Lmdb, install: (draft: string) => Promise<void>): Promise<Position> {
    return withScratchPath(join(this.site.root, "tmp"), async (draft) => {
      const position = await build(lmdb, draft, this.ledger.repo, await this.ledger.read());
      await install(draft);
      return position;
    });
  }

  private install(draft: string): void {
    remove(this.site.directory);
    renameSync(draft, this.site.directory);
  }
}
