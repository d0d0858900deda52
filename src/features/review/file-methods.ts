import { statSync } from "node:fs";
import { resolve } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import { propose } from "../../changeset/locate.js";
import { findChangeset, requireChangeset, resolveChangesetId } from "../../changeset/store.js";
import { method } from "../../context/method.js";
import * as hints from "../../hints/index.js";
import { ifPresent, requireFile } from "../../system/files.js";
import { withLanding } from "../prospects/landing.js";

export const exportChangeset = method({
  summary: "Write a changeset to one file, with a readable diff and all its content",
  options: "ChangesetExportOptions",
  result: "ChangesetExportResult",
  access: "reads",
  async run({ repo, ledger }, options) {
    const { state } = await ledger.read();
    const changesetId = await resolveChangesetId(repo, state, options.changesetId);
    const settled = await state.get("changesets", changesetId);
    if (settled && !(await findChangeset(repo, changesetId))) {
      throw new AwbsError(
        "E_NOT_FOUND",
        `Changeset ${shortId(changesetId)} was ${settled.state}, and is no longer kept as a proposal.`,
        hints.shareLanded(),
      );
    }
    const file = resolve(options.out ?? `${shortId(changesetId)}.awbs`);
    if (ifPresent(() => statSync(file))?.isFile() === false)
      throw new AwbsError(
        "E_USAGE",
        `${printable(file)} is not a regular file.`,
        "Give --out the name of a file.",
      );
    const { writeChangesetFile } = await import("../../changeset/export.js");
    await writeChangesetFile(repo, state, await requireChangeset(repo, changesetId), file);
    return { changesetId, file, bytes: statSync(file).size };
  },
});

/** Makes an exported changeset pending here, judged anew by its view's contract. It needs no key and lands nothing. */
export const importChangeset = method({
  summary: "Make an exported changeset pending here",
  options: "ChangesetImportOptions",
  result: "ChangesetImportResult",
  access: "controls",
  async run(context, { file }) {
    const { repo, ledger } = context;
    requireFile(file, hints.nameExportedFile());
    const { readChangesetFile } = await import("../../changeset/import.js");
    const snapshot = await ledger.read();
    const batch = repo.objects.batch();
    const changeset = await readChangesetFile(repo, batch, snapshot, file);
    return withLanding(context, await propose(repo, snapshot.state, batch, changeset));
  },
});
