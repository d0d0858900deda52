// Collecting, reviewing and passing on changesets.
import { shortId } from "../base/ids.js";
import { awbs } from "./quoting.js";

export const syncBeforeExport = (): string =>
  "Fetch it with `git awbs sync`, or export the changeset where it was collected.";

export const exportAgain = (): string =>
  "Export the changeset again with `git awbs changeset export`, and pass the file on unchanged.";

export const syncBeforeImport = (): string => "Run `git awbs sync`, then import the file again.";

export const importIntoItsChain = (): string =>
  "Import it into a clone of that one. `git awbs status` shows this one's chain.";

export const collectAgain = (): string => "Collect its workspace again with `git awbs changeset collect`.";

export const editAndCollectAgain = (): string =>
  "Edit the workspace and run `git awbs changeset collect` again.";

export const inspectUnlandable = (): string =>
  "`git awbs changeset inspect CHANGESET` says why one cannot land, and what to do.";

export const readUnfinished = (changesetId: string): string =>
  `It may be unfinished: see ${awbs`changeset diff ${shortId(changesetId)}`}.`;

export const inspectNewer = (changesetId: string): string =>
  `See that one with ${awbs`changeset inspect ${shortId(changesetId)}`}.`;

export const dropEmpty = (changesetId: string): string =>
  `Drop it with ${awbs`changeset reject ${shortId(changesetId)}`}.`;

export const listViolations = (): string =>
  "`git awbs status` lists the changes that break the view's contract.";

export const listChangedPaths = (changesetId?: string): string =>
  `${awbs`changeset inspect ${changesetId ? shortId(changesetId) : []}`} lists its paths.`;

export const seeWhyRejected = (): string => "`git awbs log` shows why it was rejected.";

export const shareLanded = (): string =>
  "What has landed reaches other clones with `git awbs sync`; `git awbs changeset diff` prints it.";

export const nameExportedFile = (): string => "Name a file that `git awbs changeset export` wrote.";

export const listChangesetIds = (): string => "`git awbs changeset list` shows their ids.";
