// The receipt that `git log --notes=awbs` shows on a data commit. It is part of the state, so its bytes are fixed.
import type { Contract } from "../format/types.js";
import type { Head } from "../ledger/entry.js";
import type { Landing, OperationOf } from "../ledger/operation-types.js";

const oneLine = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    "\n\r\t".includes(character)
      ? JSON.stringify(character).slice(1, -1)
      : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export function noteText(
  { entry, hash, chainId }: Omit<Head, "commit" | "tree">,
  landing: Landing,
  contract?: Contract,
): string {
  return noteOf({
    Operation: landing.type,
    Entry: `${entry.sequence} ${hash}`,
    Changeset: landing.changesetId,
    View: contract?.viewId,
    Label: contract?.label,
    Files: String(landing.changes.length),
    Signer: entry.signer,
    Chain: chainId,
  });
}

export const upstreamNote = (
  { entry, hash, chainId }: Omit<Head, "commit" | "tree">,
  { source }: OperationOf<"upstream">,
): string =>
  noteOf({
    Operation: "upstream",
    Entry: `${entry.sequence} ${hash}`,
    Source: source,
    Signer: entry.signer,
    Chain: chainId,
  });

function noteOf(fields: Record<string, string | undefined>): string {
  return Object.entries(fields)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${oneLine(value)}\n`))
    .join("");
}
