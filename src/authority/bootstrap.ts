import { randomBytes } from "node:crypto";
import { appendEntry } from "../authority/append.js";
import { AwbsError } from "../base/errors.js";
import type { GenesisOperation, Policy } from "../format/types.js";
import { OWN_IDENTITY } from "../git/commit.js";
import { requireHonouredExtensions } from "../git/extensions.js";
import type { WriteSession } from "../git/write-lock.js";
import * as hints from "../hints/index.js";
import { generateKey, type KeyFiles } from "../keys/files.js";
import { commitEntries } from "../ledger/commit-point.js";
import type { Head } from "../ledger/entry.js";
import { noLedger } from "../ledger/errors.js";
import type { Ledger } from "../ledger/ledger.js";
import { NOTES_REF } from "../ledger/ref-names.js";

const COMMITS_SEARCHED = 1000;

export const defaultPolicy = (protectedBranch: string): Policy => ({
  protectedBranch,
  guardAllBranches: false,
  readOnly: [],
  hidden: [],
  defaultMode: "strict",
  defaultIsolation: "scope",
  presets: {},
});

/** A new chain over an old one would make whatever was slipped in since look trusted. */
export async function requireNoEarlierChain(
  ledger: Ledger,
  commit: string | null,
  fresh: boolean,
): Promise<void> {
  const { repo } = ledger;
  requireHonouredExtensions(repo.config);
  const pin = ledger.pins.find();
  const refuse = (trace: string, hint: string): AwbsError =>
    new AwbsError("E_EARLIER_CHAIN", `This repository has had a chain before: ${trace}.`, hint);
  if (pin?.entry) throw refuse(`it is pinned to ${pin.chainId}`, noLedger(pin).hint);
  const [leftover] = (await repo.refs.list("refs/awbs/", NOTES_REF)).keys();
  if (leftover) throw refuse(`${leftover} exists`, hints.useEarlierChain());
  if (!commit || fresh) return;
  const committers = await repo.git.lines([
    "rev-list",
    "--first-parent",
    `--max-count=${COMMITS_SEARCHED}`,
    "--format=%cn",
    commit,
  ]);
  if (committers.includes(OWN_IDENTITY.name)) {
    throw refuse("its history holds commits that git-awbs made", hints.useOrLeaveEarlierChain());
  }
}

interface Genesis extends Pick<GenesisOperation, "policy" | "predecessor"> {
  trustedCommit: string;
  time: string;
}

/** Makes a key, and with it the first entry. Key and pin come first, so that no crash leaves a chain without them. */
export async function startChain(
  ledger: Ledger,
  keys: Pick<KeyFiles, "save">,
  session: WriteSession,
  { trustedCommit, time, ...terms }: Genesis,
): Promise<Head> {
  const { key, signer } = await generateKey();
  const batch = ledger.repo.objects.batch();
  const operation = {
    type: "genesis",
    nonce: randomBytes(32).toString("hex"),
    publicKey: key.publicKey,
    ...terms,
  } as const;
  const head = await appendEntry(batch, undefined, { operation, trustedCommit, time }, signer);
  keys.save(head.chainId, key);
  if (terms.predecessor) ledger.pins.announce(head);
  else ledger.pins.set(head.chainId);
  await commitEntries(ledger, session, { from: terms.predecessor?.commit ?? null, appended: [head], batch });
  return head;
}
