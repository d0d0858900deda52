// Git passes a file through unchanged when its filter is not set up, as after `git-crypt lock`. Collecting would then
// store a secret in plain text. So a changed file is read only while its filter is in the state that fits its content.
import { readSync } from "node:fs";
import { AwbsError } from "../base/errors.js";
import { nameOf, onDisk } from "../base/paths.js";
import { printable } from "../base/text.js";
import type { WorkspaceRecord } from "../format/types.js";
import { attributesOf } from "../git/convert.js";
import type { Repository } from "../git/repository.js";
import { ATTRIBUTES_FILE, type TreeFile } from "../git/tree.js";
import { lstat, withUntrustedFile } from "../system/files.js";
import { verbatimId } from "./unedited.js";

/** git-crypt names its filter after the key, unless that is the default one. */
const GIT_CRYPT = /^git-crypt(-|$)/;
const CIPHERTEXT_START = Buffer.from("\0GITCRYPT\0");

interface Suspects {
  paths: readonly string[];
  /** The base's attribute files above them. */
  attributes: readonly TreeFile[];
  /** Their versions in the base, and the attribute files that are not on disk. */
  known: readonly TreeFile[];
}

export async function requireReadyFilters(
  repo: Repository,
  record: WorkspaceRecord,
  root: string,
  { paths, attributes, known }: Suspects,
): Promise<void> {
  if (paths.length === 0) return;
  const drivers = repo.config.filterDrivers();
  const lost = (record.filters ?? []).filter((driver) => !drivers.includes(driver));
  const rules = await Promise.all(attributes.map(({ oid }) => repo.objects.read(oid, "blob")));
  const mayMatter =
    lost.length > 0 ||
    rules.some((text) => text.includes("filter=git-crypt")) ||
    paths.some((path) => nameOf(path) === ATTRIBUTES_FILE);
  if (!mayMatter) return;

  const stored = new Map(known.map(({ path, oid }) => [path, oid]));
  for (const [path, { filter = "" }] of await attributesOf(repo, root, paths, { known, names: ["filter"] })) {
    const file = onDisk(root, path);
    if (!(GIT_CRYPT.test(filter) || lost.includes(filter)) || !lstat(file)?.isFile()) continue;
    const isSetUp = drivers.includes(filter);
    const isEncrypted = GIT_CRYPT.test(filter) && isCiphertext(file);
    if (isSetUp !== isEncrypted || verbatimId(repo, file) === stored.get(path)) continue;
    throw unfit(printable(path), filter, isSetUp);
  }
}

const isCiphertext = (file: Buffer | string): boolean =>
  withUntrustedFile(file, (descriptor) => {
    const start = Buffer.alloc(CIPHERTEXT_START.length);
    return readSync(descriptor, start) === start.length && start.equals(CIPHERTEXT_START);
  });

function unfit(path: string, filter: string, isSetUp: boolean): AwbsError {
  const [problem, remedy] = isSetUp
    ? [
        "is already encrypted, and git-crypt would encrypt it again",
        "Run `git-crypt lock` in the database, or undo the change to that file",
      ]
    : GIT_CRYPT.test(filter)
      ? [
          "would be stored in plain text, because git-crypt is locked",
          "Run `git-crypt unlock` in the database, or undo the change to that file",
        ]
      : [
          `needs the filter ${printable(filter)}, which is no longer set up`,
          "Set that filter up again in the database",
        ];
  return new AwbsError("E_FILTER", `${path} ${problem}.`, `${remedy}, then run the command again.`);
}
