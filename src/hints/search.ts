// Searching, reading files and writing summaries.
import { awbs } from "./quoting.js";

export const describeOnlyLanded = (): string =>
  "Only what has landed can be described. Paths are relative to the current directory; `git awbs index query` lists them.";

export const showRaw = (): string =>
  "Open it with a program for its format. `git awbs show PATH --raw` gives its bytes.";

export const rankInstead = (words?: string): string =>
  `In a query, everything must match. To rank files by their contents with any of the words, use ${awbs`index find ${words || "TEXT"}`}.`;

export const writeSummary = (path: string): string =>
  `Write one with ${awbs`summary set ${path} --text TEXT`}.`;

export const listPaths = (): string => "`git awbs index query` lists the paths.";

export const listRemovedPaths = (): string =>
  "`git awbs index query --status all NAME` lists the paths, and for a removed one the last commit that held it.";

export const listFilesUnder = (directory: string): string =>
  `Name a file. ${awbs`index query ${{ under: directory }}`} lists them.`;

export const renewSummaries = (): string =>
  "`git awbs summary list --stale` shows such summaries, and `git awbs summary set` renews one.";

export const tryQuery = (): string =>
  "Try it with `git awbs index query`; `git awbs summary list` shows tags and resources.";

export const readRemovedFile = (): string =>
  "Leave the text out, and read a result with `git awbs show PATH --at COMMIT`, where COMMIT is its lastHeldBy.";

export const reindexAfterLfsFetch = (): string =>
  "Git LFS had not fetched its content; once it has, run `git awbs index rebuild --contents`";

export const vouchForTextconv = (): string =>
  "its textconv command may decrypt; if views may see the output, set diff.DRIVER.awbsShare to true in Git's configuration";

export const findFilePath = (): string =>
  "Name a file, not a directory or a link. `git awbs index query NAME` finds its path.";
