import { AwbsError } from "../base/errors.js";
import type { Pin } from "../format/types.js";
import * as hints from "../hints/index.js";
import type { Head } from "./entry.js";
import { LEDGER_REF } from "./ref-names.js";

export const invalidLedger = (problem: string): AwbsError =>
  new AwbsError("E_LEDGER_INVALID", `The ledger does not verify: ${problem}.`, hints.restoreLedger(), {
    problem,
  });

export function noLedger(pin: Pin | undefined, isEmpty = false): AwbsError {
  if (pin?.entry) {
    const message = `${LEDGER_REF} is gone, though this clone had verified it up to entry ${pin.entry.sequence}.`;
    return new AwbsError("E_LEDGER_REWOUND", message, hints.restoreDeletedLedger(pin.entry.commit));
  }
  return new AwbsError(
    "E_NOT_INITIALIZED",
    `This repository has no ledger${isEmpty ? ", and no commit to start one at" : ""}.`,
    hints.joinOrStart(isEmpty),
  );
}

export function unknownChain(found: Head, pin: Pin | undefined): AwbsError {
  return new AwbsError(
    "E_UNKNOWN_CHAIN",
    pin
      ? `The ledger is chain ${found.chainId}, but this clone is pinned to ${pin.chainId}.`
      : `This clone is not pinned to a chain. Its ledger says that it is chain ${found.chainId}.`,
    hints.trustChain(pin?.entry?.commit),
  );
}

export function rewound(found: Head, pinned: NonNullable<Pin["entry"]>): AwbsError {
  return new AwbsError(
    "E_LEDGER_REWOUND",
    `The ledger ends at entry ${found.entry.sequence} and lacks entry ${pinned.sequence} (${pinned.hash}), which this clone had verified.`,
    hints.restoreOrAccept(pinned.commit, found.hash),
  );
}
