import { AwbsError } from "../base/errors.js";
import type { Pin } from "../format/types.js";
import type { Head } from "./entry.js";
import { FETCH_LEDGER, LEDGER_REF } from "./ref-names.js";

export const invalidLedger = (problem: string): AwbsError =>
  new AwbsError(
    "E_LEDGER_INVALID",
    `The ledger does not verify: ${problem}.`,
    `Restore ${LEDGER_REF} from a clone or a backup, then run \`git awbs ledger verify\`.`,
  );

export const restoreHint = (commit: string): string =>
  `Put the last verified entry back with \`git update-ref ${LEDGER_REF} ${commit}\`, or take it from a remote that has it with \`git awbs join\``;

export function noLedger(pin: Pin | undefined, isEmpty = false): AwbsError {
  if (pin?.entry) {
    const message = `${LEDGER_REF} is gone, though this clone had verified it up to entry ${pin.entry.sequence}.`;
    return new AwbsError(
      "E_LEDGER_REWOUND",
      message,
      `${restoreHint(pin.entry.commit)}. If Git calls the ref broken, delete the file ${LEDGER_REF} in the Git directory first.`,
    );
  }
  const start = isEmpty
    ? "make the first commit, then run `git awbs ledger bootstrap`"
    : "run `git awbs init`";
  return new AwbsError(
    "E_NOT_INITIALIZED",
    `This repository has no ledger${isEmpty ? ", and no commit to start one at" : ""}.`,
    `In a clone of a database, run \`git awbs join\`, which does \`${FETCH_LEDGER}\` and verifies it. To start a new one, ${start}.`,
  );
}

export function unknownChain(found: Head, pin: Pin | undefined): AwbsError {
  return new AwbsError(
    "E_UNKNOWN_CHAIN",
    pin
      ? `The ledger is chain ${found.chainId}, but this clone is pinned to ${pin.chainId}.`
      : `This clone is not pinned to a chain. Its ledger says that it is chain ${found.chainId}.`,
    "Get the chain id from the owner of the database, then run `git awbs ledger verify --trust ID`." +
      (pin?.entry ? ` Or: ${restoreHint(pin.entry.commit)}.` : ""),
  );
}

export function rewound(found: Head, pinned: NonNullable<Pin["entry"]>): AwbsError {
  return new AwbsError(
    "E_LEDGER_REWOUND",
    `The ledger ends at entry ${found.entry.sequence} and lacks entry ${pinned.sequence} (${pinned.hash}), which this clone had verified.`,
    `${restoreHint(pinned.commit)}. If you restored a backup on purpose, run \`git awbs ledger accept ${found.hash}\`.`,
  );
}
