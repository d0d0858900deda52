import { renameSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../base/errors.js";
import type { Ledger } from "../ledger/ledger.js";
import { LEDGER_REF } from "../ledger/ref-names.js";
import { remove } from "../system/files.js";
import { withScratchPath } from "../system/scratch.js";
import { IndexSite, isSealed } from "./site.js";
import { loadLmdb, Store, type Lmdb, type Position } from "./store.js";
import { build, catchUp } from "./update.js";

/** The index of one repository. It holds nothing open between calls. */
export class PathIndex {
  private readonly site: IndexSite;

  constructor(
    private readonly ledger: Ledger,
    home: string,
  ) {
    this.site = new IndexSite(ledger.repo, home);
  }

  /** Lends `work` the index, caught up with the ledger. */
  async read<T>(work: (store: Store) => T): Promise<T> {
    const { site } = this;
    const [verified, lmdb] = await Promise.all([this.verifiedCommit(), loadLmdb()]);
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
    const [, lmdb] = await Promise.all([this.verifiedCommit(), loadLmdb()]);
    this.site.hideFromGit();
    return this.withDraft(lmdb, (draft) => this.site.lock.hold(async () => this.install(draft)));
  }

  /** The ledger's newest commit. One that is pinned has been verified, and may be too large to read in passing. */
  private async verifiedCommit(): Promise<string> {
    const { pins, repo } = this.ledger;
    const pinned = pins.find()?.entry?.commit;
    return pinned && pinned === (await repo.refs.read(LEDGER_REF))
      ? pinned
      : (await this.ledger.head()).commit;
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
      if (!(await catchUp(lmdb, site.directory, ledger.repo, await ledger.read(), position)))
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
