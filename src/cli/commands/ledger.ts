import { count } from "../../base/text.js";
import type { LedgerAcceptResult } from "../../format/types.js";
import { command } from "../command.js";
import { id } from "../render.js";
import { bold, fields, green, type Text } from "../text.js";

export const chainFields = ({ chainId, entries, entryHash, trustedCommit }: LedgerAcceptResult): Text[] =>
  fields({
    chain: chainId,
    length: count(entries, "entry", "entries"),
    head: entryHash,
    trusted: id(trustedCommit),
  });

const inspect = command({
  name: "ledger inspect",
  method: "inspectLedger",
  positionals: { entry: "ENTRY" },
  examples: [["ledger inspect 0", "Print the genesis entry"]],
  render: ({ entryHash, commit, entry }) => [
    [bold(`Entry ${entry.sequence} `), entryHash],
    ...fields({ commit }),
    ...JSON.stringify(entry, null, 2).split("\n"),
  ],
});

const verify = command({
  name: "ledger verify",
  method: "verifyLedger",
  details: "It needs no key.",
  examples: [
    ["ledger verify --deep", "Also replay every apply and rehash the data"],
    ["ledger verify --trust CHAIN_ID", "Pin a new clone to the chain"],
    ["ledger verify --checkpoint FILE", "Also prove that nothing up to a checkpoint was removed"],
  ],
  render: (result) => [
    green(result.deep ? "The ledger and its data verify." : "The ledger verifies."),
    ...chainFields(result),
    result.checkpoint &&
      `It extends the checkpoint of entry ${result.checkpoint.sequence}, signed at ${result.checkpoint.time}.`,
  ],
});

const checkpoint = command({
  name: "ledger checkpoint",
  method: "checkpointLedger",
  details:
    "It holds hashes and no content. With it, `ledger verify --checkpoint` notices a rewind even where the pins were rewound too.",
  examples: [
    ["ledger checkpoint --out /mnt/vault/head.json", "Write it to a file"],
    ["ledger checkpoint --remote vault", "Push it to a second remote"],
  ],
  render: ({ checkpoint: { sequence, entryHash }, file, remote, ref }) => [
    green(`Signed a checkpoint of entry ${sequence}.`),
    ...fields({ head: entryHash, file, remote, ref }),
  ],
});

const accept = command({
  name: "ledger accept",
  method: "acceptLedger",
  details: "The entries after it are given up. The error that reports the rewind prints the hash to give.",
  positionals: { entry: "ENTRY" },
  examples: [["ledger accept 5d41402abc4b", "Carry on from the restored entry"]],
  render: (result) => [green("Accepted."), ...chainFields(result)],
});

export const commands = [inspect, verify, accept, checkpoint];
