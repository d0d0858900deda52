// Where an index lies, and whether its file is still as we left it.
import { accessSync, constants, utimesSync, type Stats } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../base/hash.js";
import type { Repository } from "../git/repository.js";
import { WriteLock } from "../git/write-lock.js";
import type { Ledger } from "../ledger/ledger.js";
import { LEDGER_REF } from "../ledger/ref-names.js";
import { lstat, readUntrustedFile, remove, replaceFile } from "../system/files.js";

/** Raise it with any change to what is stored, or to how text becomes words. */
const INDEX_FORMAT = 8;

const IGNORE_ALL = "*\n";

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

export class IndexSite {
  readonly root: string;
  /** The LMDB environment. */
  readonly directory: string;
  /** Held whenever the environment is open, so that it can be checked first and replaced safely. */
  readonly lock: WriteLock;

  constructor(repo: Repository, home: string, name: "index" | "contents") {
    const parent = repo.top;
    const beside = join(parent, ".awbs");
    const found = lstat(beside);
    const usable =
      isWritable(repo.commonDir) && (found ? found.isDirectory() && isWritable(beside) : isWritable(parent));
    // The repository may be another user's, such as that of an authority service.
    this.root = usable ? beside : join(home, "indexes", sha256(repo.commonDir));
    this.directory = join(this.root, name);
    const lockDirectory = join(usable ? repo.localDirectory : this.root, `${name}-lock`);
    this.lock = new WriteLock(repo.commonDir, lockDirectory, repo.onProgress);
  }

  hideFromGit(): void {
    const path = join(this.root, ".gitignore");
    if (readUntrustedFile(path, IGNORE_ALL.length)?.toString() === IGNORE_ALL) return;
    remove(path);
    replaceFile(path, IGNORE_ALL);
  }
}

/**
 * LMDB trusts its file, and a damaged one kills the process. So each finished write sets the file's time to a
 * value in the past that follows from its inode, size and format. Any other write, copy or format breaks that.
 */
function sealTime({ ino, size }: Stats): number {
  const digest = Number.parseInt(sha256(`${INDEX_FORMAT} ${ino} ${size}`).slice(0, 7), 16);
  return 1_000_000_000 + 2 * digest;
}

const dataFile = (directory: string): string => join(directory, "data.mdb");

export function seal(directory: string): void {
  const stats = lstat(dataFile(directory));
  if (stats) utimesSync(dataFile(directory), new Date(), sealTime(stats));
}

export function isSealed(directory: string): boolean {
  const [data, lock] = [lstat(dataFile(directory)), lstat(join(directory, "lock.mdb"))];
  return !!data?.isFile() && !!lock?.isFile() && data.mtimeMs === sealTime(data) * 1000;
}

/** The ledger's newest commit. One that is pinned has been verified, and may be too large to read in passing. */
export async function verifiedCommit(ledger: Ledger): Promise<string> {
  const pinned = ledger.pins.find()?.entry?.commit;
  return pinned && pinned === (await ledger.repo.refs.read(LEDGER_REF))
    ? pinned
    : (await ledger.head()).commit;
}
