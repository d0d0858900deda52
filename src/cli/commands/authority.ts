import { count } from "../../base/text.js";
import { command } from "../command.js";
import { findingLines, findingsFailure, pathLines } from "../render.js";
import { green } from "../text.js";
import { chainFields } from "./ledger.js";

const verify = command({
  name: "authority verify",
  summary: "Check the ledger, its mirrors and the key",
  details: "It repairs nothing.",
  options: "NoneOptions",
  examples: [["authority verify", "Exit 1 if a mirror disagrees with the ledger"]],
  run: async ({ open }) => (await open()).verifyAuthority(),
  render: (result) => [
    [green("The ledger verifies."), ` The authority is ${result.authority}.`],
    ...chainFields(result),
    ...findingLines(result.findings),
  ],
  failure: findingsFailure,
});

const repairMirrors = command({
  name: "authority repair-mirrors",
  summary: "Restore the refs and notes that repeat the ledger",
  options: "NoneOptions",
  examples: [["authority repair-mirrors", "Bring back refs/notes/awbs after a fetch of the ledger alone"]],
  run: async ({ open }) => (await open()).repairMirrors(),
  render: ({ repaired }) =>
    repaired.length === 0
      ? ["The mirrors are right."]
      : [green(`Repaired ${count(repaired.length, "ref")}:`), ...pathLines(repaired)],
});

const exportKey = command({
  name: "authority key export",
  summary: "Print the chain's public keys for stock Git",
  options: "AuthorityKeyExportOptions",
  examples: [
    [
      "authority key export --allowed-signers > signers",
      "Then `git -c gpg.ssh.allowedSignersFile=signers verify-commit HEAD` works",
    ],
  ],
  run: async ({ open }, options) => (await open()).exportKey(options),
  render: ({ allowedSigners = "" }) => allowedSigners.trimEnd().split("\n"),
});

export const commands = [verify, repairMirrors, exportKey];
