// The receipt that `git log --notes=awbs` shows on a data commit.
import { printable } from "../base/text.js";
import type { Contract } from "../format/types.js";
import type { Head, Landing } from "./entry.js";

export function noteText(
  { entry, hash, chainId }: Omit<Head, "commit" | "tree">,
  landing: Landing,
  contract?: Contract,
): string {
  const fields = {
    Operation: landing.type,
    Entry: `${entry.sequence} ${hash}`,
    Changeset: landing.changesetId,
    View: contract?.viewId,
    Label: contract?.label,
    Files: String(landing.changes.length),
    Signer: entry.signer,
    Chain: chainId,
  };
  return Object.entries(fields)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${printable(value)}\n`))
    .join("");
}

export const noteField = (
  note: string,
  name: "Operation" | "Changeset" | "View" | "Label",
): string | undefined => new RegExp(`^${name}: (.*)$`, "m").exec(note)?.[1];
