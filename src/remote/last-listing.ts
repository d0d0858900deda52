// What the remote held after this clone's last contact. It only saves a connection: a push that rests on it names
// the ledger that it expects there, so a wrong memory costs one more try and nothing else.
import { join } from "node:path";
import { TRUSTED_REF } from "../ledger/ref-names.js";
import { readText, replaceFile } from "../system/files.js";
import { parseListing, type Listing, type Remote } from "./remote.js";

const fileOf = ({ repo }: Remote): string => join(repo.localDirectory, "remote-refs");
const headingOf = ({ label }: Remote): string => `${label}\n`;

export function rememberListing(remote: Remote, listing: Listing): void {
  const trusted = listing.get(TRUSTED_REF);
  const ours = [...listing].filter(([ref, oid]) => !ref.startsWith("refs/heads/") || oid === trusted);
  try {
    replaceFile(fileOf(remote), headingOf(remote) + ours.map(([ref, oid]) => `${oid}\t${ref}\n`).join(""));
  } catch {
    // It is written after the commit point, where a full disk must not make a landing look failed.
  }
}

export function lastListing(remote: Remote): Listing | undefined {
  const text = readText(fileOf(remote));
  return text?.startsWith(headingOf(remote)) ? parseListing(text) : undefined;
}
