// A pin lives outside the repository and says which chain a clone holds and how far it has been verified.
// It is filed under the clone's path, and found again after a move by the id kept in the clone.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { sha256 } from "../base/hash.js";
import { readRecordFile, writeRecordFile } from "../format/record-file.js";
import { FORMAT_VERSION, type Pin } from "../format/types.js";
import { localDirectoryOf } from "../git/repository.js";
import * as hints from "../hints/index.js";
import {
  directoryIdentity,
  listDirectory,
  makeDirectory,
  readText,
  remove,
  replaceFile,
} from "../system/files.js";
import type { Head } from "./entry.js";

const cloneIdFile = (commonDir: string): string => join(localDirectoryOf(commonDir), "clone-id");

const cloneIdAt = (commonDir: string): string | undefined => readText(cloneIdFile(commonDir))?.trim();

const pinFile = (home: string, commonDir: string): string => join(home, "pins", `${sha256(commonDir)}.json`);

function readPin(file: string): Pin | undefined {
  return readRecordFile("Pin", file, hints.pinAgain());
}

/** The pins in `home`. Those that lack the text `mention` are not even parsed. */
export function listPins(home: string, mention = ""): Pin[] {
  const files = listDirectory(join(home, "pins")).map((name) => join(home, "pins", name));
  return files.flatMap(
    (file) => (file.endsWith(".json") && readText(file)?.includes(mention) && readPin(file)) || [],
  );
}

/** Every pin made for the clone with this id, or for a clone that it was copied from. */
export const pinsWithCloneId = (home: string, cloneId: string): Pin[] =>
  listPins(home, cloneId).filter((pin) => pin.cloneId === cloneId);

/** Whether the pinned clone is still where the pin says. */
export const isCloneInPlace = (pin: Pick<Pin, "cloneId" | "path">): boolean =>
  cloneIdAt(pin.path) === pin.cloneId;

/** What `pin` says of a ledger that ends at `tip`. A successor chain that the pin announces counts once the ledger holds it. */
export const pinForTip = (pin: Pin | undefined, tip: string): Pin | undefined =>
  pin?.successor?.commit === tip ? { ...pin, chainId: pin.successor.chainId, entry: null } : pin;

export class Pins {
  constructor(
    private readonly home: string,
    private readonly commonDir: string,
  ) {}

  /** A copy of a pinned clone knows the chain, but starts with no verified entry and an id of its own. */
  find(): Pin | undefined {
    const identity = directoryIdentity(this.commonDir) ?? "";
    const cloneId = cloneIdAt(this.commonDir);
    const here = readPin(pinFile(this.home, this.commonDir));
    // The directory's identity still binds a clone whose id file was deleted or swapped.
    const hasBirthTime = !identity.endsWith(":0");
    if (here && (here.cloneId === cloneId || (here.identity === identity && hasBirthTime))) return here;
    const related = cloneId ? pinsWithCloneId(this.home, cloneId) : [];
    const moved =
      related.find((pin) => pin.identity === identity) ?? related.find((pin) => !isCloneInPlace(pin));
    return (
      moved ?? (related[0] && { ...related[0], cloneId: randomUUID(), path: this.commonDir, entry: null })
    );
  }

  isPinnedHere(): boolean {
    return (
      readPin(pinFile(this.home, this.commonDir))?.identity === (directoryIdentity(this.commonDir) ?? false)
    );
  }

  /** Whether `pin` already records `head`, so that it need not be written. */
  isCurrent(pin: Pin, head: Head): boolean {
    return pin.path === this.commonDir && pin.entry?.commit === head.commit && isCloneInPlace(pin);
  }

  /** Pins `head`, unless another process has since pinned a later entry of its chain. */
  advance(head: Head): Pin {
    const pin = this.find();
    const isAhead = pin?.chainId === head.chainId && (pin.entry?.sequence ?? -1) > head.entry.sequence;
    return isAhead ? pin : this.write(pin, head.chainId, head);
  }

  /** Pins `head` whatever was pinned before. Without a head, only the chain is pinned. */
  set(chainId: string, head?: Head): Pin {
    return this.write(this.find(), chainId, head);
  }

  /** Like `set`, but under the given clone id instead of the one that this directory has. */
  setAs(cloneId: string, chainId: string, head?: Head): Pin {
    return this.write({ cloneId, path: this.commonDir }, chainId, head);
  }

  /** Keeps the pin, and lets it pass to the chain that starts with `genesis`. */
  announce({ chainId, commit }: Head): void {
    writeRecordFile(
      pinFile(this.home, this.commonDir),
      { ...this.find(), successor: { chainId, commit } },
      0o600,
    );
  }

  forget(): void {
    remove(pinFile(this.home, this.commonDir));
  }

  private write(
    old: Pick<Pin, "cloneId" | "path"> | undefined,
    chainId: string,
    head: Head | undefined,
  ): Pin {
    const pin: Pin = {
      formatVersion: FORMAT_VERSION,
      cloneId: old?.cloneId ?? randomUUID(),
      path: this.commonDir,
      identity: directoryIdentity(this.commonDir) ?? "",
      chainId,
      entry: head ? { sequence: head.entry.sequence, hash: head.hash, commit: head.commit } : null,
    };
    makeDirectory(join(this.home, "pins"), 0o700);
    writeRecordFile(pinFile(this.home, this.commonDir), pin, 0o600);
    if (!isCloneInPlace(pin)) replaceFile(cloneIdFile(this.commonDir), `${pin.cloneId}\n`, { durable: true });
    if (old && old.path !== this.commonDir && !isCloneInPlace(old)) remove(pinFile(this.home, old.path));
    return pin;
  }
}
