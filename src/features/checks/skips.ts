// The audit's notes on landings that skipped their checks. They are no findings, because a person decided on each.
import { shortId } from "../../base/ids.js";
import { printable } from "../../base/text.js";
import type { Finding } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { readEntry, isLanding } from "../../ledger/entry.js";
import type { Ledger } from "../../ledger/ledger.js";

const MOST_NOTES = 100;

/** Newest first. Git finds the few entries that mention a skip faster than all could be parsed. */
export async function skippedCheckNotes(ledger: Ledger): Promise<Finding[]> {
  const { git, objects } = ledger.repo;
  const search = [
    "--first-parent",
    "--fixed-strings",
    '--grep="skippedChecks":',
    `--max-count=${MOST_NOTES}`,
  ];
  const { head, state } = await ledger.read();
  // The first parent of genesis is the user's own history, which holds no entries.
  const range = [head.commit, `^${(await state.file("chain")).startCommit}`];
  const notes: Finding[] = [];
  for (const commit of await git.lines(["rev-list", ...search, ...range])) {
    const { sequence, trustedCommit, operation } = (await readEntry(objects, commit)).entry;
    if (!isLanding(operation) || operation.skippedChecks === undefined) continue;
    notes.push({
      code: "CHECKS_SKIPPED",
      message: `Entry ${sequence} landed commit ${shortId(trustedCommit)} without its checks: ${printable(operation.skippedChecks)}`,
      hint: hints.checkTrustedCommit(),
    });
  }
  return notes;
}
