import { decodeText, UTF8 } from "../../base/encoding.js";
import type { Ledger } from "../../ledger/ledger.js";
import { ContentIndex } from "../contents/content-index.js";
import { NOT_UTF8 } from "../contents/files.js";
import { candidatesIn } from "../contents/matching.js";
import { Unreadable } from "../documents/converted.js";
import { MOST_PARSED_CHARACTERS } from "../structure/outline.js";
import type { FileSource } from "./project.js";

/** The text in which to look for links. `bytes` is undefined for a file that was too large to load. */
export function linkText(bytes: Buffer | undefined, encoding = UTF8): string {
  if (!bytes || bytes.length > MOST_PARSED_CHARACTERS)
    throw new Unreadable(`it is larger than ${MOST_PARSED_CHARACTERS / 2 ** 20} MiB`);
  try {
    return decodeText(bytes, "The file", { encoding });
  } catch {
    throw new Unreadable(NOT_UTF8);
  }
}

/** The regular files of the trusted commit that `visible` accepts. */
export async function trustedFiles(
  { ledger, home }: { ledger: Ledger; home: string },
  visible: (path: string) => boolean = () => true,
): Promise<FileSource> {
  const index = new ContentIndex(ledger, home);
  const rows = await index.read(({ files }) =>
    files.rows().filter(({ path }, file) => files.live[file] && visible(path)),
  );
  const oids = new Map(rows.map(({ path, oid }) => [path, oid]));
  return {
    paths: [...oids.keys()],
    holding: (need) =>
      index.read((contents) => [...candidatesIn(contents, need, 0, (path) => oids.has(path)).keys()]),
    async text(path) {
      const parts: Buffer[] = [];
      const size = await ledger.repo.objects.stream(
        oids.get(path)!,
        "blob",
        (part, total) => total <= MOST_PARSED_CHARACTERS && parts.push(part),
      );
      return linkText(size <= MOST_PARSED_CHARACTERS ? Buffer.concat(parts) : undefined);
    },
  };
}
