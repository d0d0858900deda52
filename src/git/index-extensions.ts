// What follows the entries of an index that Git wrote.
import { childOf, decodePath } from "../base/paths.js";

const HEAD_BYTES = 8;

/** They hold only for the entries as they were, and Git works without them: offsets, and the state of fsmonitor. */
const DROPPED = ["EOIE", "IEOT", "FSMN"];

/**
 * The extensions for an index in which files have changed in `directories`, which include all above them. Undefined if
 * one of them is not understood, such as that of a split or a sparse index.
 */
export function extensionsAfter(
  extensions: Buffer,
  {
    directories,
    addsFiles,
    idBytes,
  }: { directories: ReadonlySet<string>; addsFiles: boolean; idBytes: number },
): Buffer[] | undefined {
  const kept: Buffer[] = [];
  for (let at = 0; at < extensions.length;) {
    const name = extensions.toString("latin1", at, at + 4);
    const whole = extensions.subarray(at, (at += HEAD_BYTES + extensions.readUInt32BE(at + 4)));
    if (name === "TREE") {
      const body = withoutTreeIds(whole.subarray(HEAD_BYTES), directories, idBytes);
      const head = Buffer.from(whole.subarray(0, HEAD_BYTES));
      head.writeUInt32BE(body.length, 4);
      kept.push(head, body);
    } else if (name === "REUC" || (name === "UNTR" && !addsFiles)) kept.push(whole);
    else if (!DROPPED.includes(name)) return undefined;
  }
  return kept;
}

/**
 * Git remembers the tree of each directory. A record is a name, the number of files (-1 if the tree is not known),
 * the number of subdirectories, and the id if it is known. The records of its subdirectories follow.
 */
function withoutTreeIds(records: Buffer, directories: ReadonlySet<string>, idBytes: number): Buffer {
  const text = records.toString("latin1");
  const parts: Buffer[] = [];
  let [at, copied] = [0, 0];
  /** `parent` is undefined below a directory that stays as it is. */
  const visit = (parent: string | undefined): void => {
    const [start, countAt] = [at, text.indexOf("\0", at) + 1];
    const [space, end] = [text.indexOf(" ", countAt), text.indexOf("\n", countAt) + 1];
    at = end + (text[countAt] === "-" ? 0 : idBytes);
    const path = parent === undefined ? undefined : childOf(parent, decodePath(records, start, countAt - 1));
    const isChanged = path === "" || (path !== undefined && directories.has(path));
    if (isChanged) {
      parts.push(records.subarray(copied, countAt), Buffer.from("-1"), records.subarray(space, end));
      copied = at;
    }
    for (let below = Number(text.slice(space, end)); below > 0; below--) visit(isChanged ? path : undefined);
  };
  visit("");
  return Buffer.concat([...parts, records.subarray(copied)]);
}
