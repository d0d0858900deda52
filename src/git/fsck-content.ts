// Git's fsck reads some files. A host that runs it on a push refuses all history that holds a bad one, and
// what has landed can never be taken out again.
import { join } from "node:path";
import { AwbsError } from "../base/errors.js";
import { nameOf } from "../base/paths.js";
import { printable } from "../base/text.js";
import { makeDirectory } from "../system/files.js";
import { encodePack } from "./pack.js";
import type { Repository } from "./repository.js";
import { isRegular } from "./tree.js";
import type { FileEdit } from "./tree-walk.js";

const READ_BY_FSCK = /^(?:\.git(?:modules|attributes)|git(?:mod|att)~\d|gi7(?:eba|d29)~\d)[. ]*$/i;
const FINDING = /^error: object ([0-9a-f]+): (.*)/m;

export async function requireFsckClean(repo: Repository, edits: readonly FileEdit[]): Promise<void> {
  const files = edits.filter(({ path, after }) => isRegular(after) && READ_BY_FSCK.test(nameOf(path)));
  if (files.length === 0) return;
  const batch = repo.objects.batch();
  for (const { path, after } of files) {
    const oid = batch.add("blob", await repo.objects.read(after!.oid, "blob"));
    batch.addTree(new Map([[nameOf(path), { mode: after!.mode, oid }]]));
  }
  const { stderr } = await repo.withScratch((scratch) => {
    makeDirectory(scratch);
    return repo.git.run(["index-pack", "--stdin", "--fsck-objects", join(scratch, "check.pack")], {
      input: encodePack(batch),
      config: ["core.fsync=none"],
      allow: [128],
    });
  });
  const [, oid, problem] = FINDING.exec(stderr) ?? [];
  const path = files.find(({ after }) => after!.oid === oid)?.path;
  if (path === undefined) return;
  throw new AwbsError(
    "E_SCOPE_VIOLATION",
    `${printable(path)} would fail \`git fsck\` (${printable(problem!)}), and hosts refuse such history. Nothing landed.`,
    "Mend that file in the workspace, then collect or apply it again.",
    { violations: [{ path, reason: problem }] },
  );
}
