import { count } from "../../base/text.js";
import * as hints from "../../hints/index.js";
import { command } from "../command.js";
import { didOrWould, id } from "../render.js";
import { RECOVERY_SECRET_FLAG, recoverySecretFrom } from "../secrets.js";
import { dim, green, red, table, type Lines } from "../text.js";

const trustLines = (trust: string | null): Lines =>
  trust
    ? ["A new clone learns of this only from a later entry. From now on, give out:", `  --trust ${trust}`]
    : [];

const list = command({
  name: "authority key list",
  method: "listKeys",
  examples: [["authority key list", "Also shows where you keep each secret half"]],
  render: ({ keys }) =>
    table(
      keys.map(({ publicKey, label, added, revoked, held }) => [
        id(publicKey),
        revoked === null ? green(`valid since entry ${added}`) : red(`revoked in entry ${revoked}`),
        held ?? dim("not here"),
        label ?? "",
      ]),
    ),
});

const add = command({
  name: "authority key add",
  method: "addKey",
  details: `Every valid key has all rights. ${hints.keyCommandFromJoin()}`,
  positionals: { publicKey: "KEY" },
  examples: [["authority key add KEY --label laptop", "Let the clone that printed KEY write"]],
  render: (result) => [[didOrWould(result, "add", "added"), " key ", id(result.publicKey)]],
});

const rotate = command({
  name: "authority key rotate",
  method: "rotateKey",
  details: "What the old key signed stays valid. The new key is kept as the old one was.",
  examples: [["authority key rotate", "Rotate, and print the new value for --trust"]],
  render: (result) => [
    [
      didOrWould(result, "rotate", "rotated"),
      result.publicKey
        ? [" to key ", id(result.publicKey), ". Earlier backups do not hold it."]
        : " the key.",
    ],
    ...trustLines(result.trust),
  ],
});

const revoke = command({
  name: "authority key revoke",
  method: "revokeKey",
  details: "What it signed before stays valid. The last key cannot be revoked.",
  positionals: { publicKey: "KEY" },
  examples: [["authority key revoke 3fa1", "Revoke the key of a lost machine"]],
  render: (result) => [
    [didOrWould(result, "revoke", "revoked"), " key ", id(result.publicKey)],
    ...trustLines(result.trust),
  ],
});

const exportKey = command({
  name: "authority key export",
  method: "exportKey",
  details: "While the key is sealed, the recovery secret must be that of its session.",
  flags: RECOVERY_SECRET_FLAG,
  examples: [
    [
      "authority key export --out /media/usb/db.key --recovery-secret-stdin",
      "Back the key up under a secret",
    ],
    [
      "authority key export --allowed-signers > signers",
      "Then `git -c gpg.ssh.allowedSignersFile=signers verify-commit HEAD` works",
    ],
  ],
  async run(invocation, options) {
    const secret = options.out === undefined ? {} : await recoverySecretFrom(invocation);
    return (await invocation.open()).exportKey({ ...options, ...secret });
  },
  render: ({ allowedSigners, out, publicKeys = [] }) =>
    allowedSigners?.trimEnd().split("\n") ?? [
      [green("Sealed"), ` ${count(publicKeys.length, "key")} in ${out}`],
    ],
});

const ssh = command({
  name: "authority key ssh",
  method: "sshKey",
  details:
    "Register it as a signing key of the account that has your user.email, and the host shows what lands as verified.",
  examples: [
    ["authority key ssh", "Print the line to paste into the host's settings"],
    [
      "authority key ssh --gitea-token TOKEN",
      "Print the signature that Gitea asks for when you verify the key",
    ],
  ],
  render: ({ sshKey, email, signature }) => signature?.split("\n") ?? [`${sshKey} ${email}`],
});

const importKey = command({
  name: "authority key import",
  method: "importKey",
  positionals: { file: "FILE" },
  flags: RECOVERY_SECRET_FLAG,
  examples: [
    ["authority key import /media/usb/db.key --recovery-secret-stdin", "Sign again on a new machine"],
  ],
  async run(invocation, options) {
    const secret = await recoverySecretFrom(invocation);
    return (await invocation.open()).importKey({ ...options, ...secret });
  },
  render: ({ publicKeys, authority }) => [
    [green("Imported"), ` ${count(publicKeys.length, "key")}. The authority is ${authority}.`],
  ],
});

const move = command({
  name: "authority key move",
  method: "moveKey",
  details: "The key is read back before its file is deleted. A store that a reboot empties is refused.",
  positionals: { to: "PLACE" },
  examples: [
    ["authority key move keychain", "Leave no key on disk"],
    ["authority key move file", "Go back to a file in AWBS_HOME"],
  ],
  render({ publicKeys, to }) {
    const place = to === "file" ? "AWBS_HOME" : "the keychain";
    return [
      publicKeys.length > 0
        ? [green("Moved"), ` ${count(publicKeys.length, "key")} to ${place}.`]
        : `The key is already in ${place}.`,
    ];
  },
});

export const keyCommands = [list, add, rotate, revoke, exportKey, importKey, ssh, move];
