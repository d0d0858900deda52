import { AwbsError } from "../../base/errors.js";
import { matchPrefix, notFound } from "../../base/ids.js";
import { listSome } from "../../base/text.js";
import { method } from "../../context/method.js";
import { chainReport } from "../../context/reports.js";
import type { Checkpoint, ErrorReport } from "../../format/types.js";
import { findDamage } from "../../git/integrity.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import { entriesBackFrom } from "../../ledger/chain.js";
import { repairMirrors } from "../../ledger/commit-point.js";
import type { Head } from "../../ledger/entry.js";
import type { Ledger } from "../../ledger/ledger.js";
import { asWriter } from "../../ledger/writer.js";
import { deepVerifier } from "../../rules/replay.js";
import { lstat, realPath } from "../../system/files.js";
import { auditMirrors } from "../audit/audit.js";
import { chooseRemote } from "../sync/choose-remote.js";

export const inspectLedger = method({
  summary: "Print one entry",
  options: "LedgerInspectOptions",
  result: "LedgerInspectResult",
  access: "reads",
  async run({ repo, ledger }, options) {
    const head = await ledger.head();
    const { hash, commit, entry } =
      options.entry === undefined ? head : await findEntry(repo, head, options.entry);
    return { entryHash: hash, commit, entry };
  },
});

async function findEntry(repo: Repository, head: Head, wanted: string): Promise<Head> {
  const sequence =
    /^(0|[1-9]\d*)$/.test(wanted) && Number(wanted) <= head.entry.sequence ? Number(wanted) : undefined;
  const matches = new Map<string, Head>();
  for await (const candidate of entriesBackFrom(repo, head)) {
    if (candidate.entry.sequence === sequence || candidate.hash === wanted) return candidate;
    if (candidate.hash.startsWith(wanted.toLowerCase())) matches.set(candidate.hash, candidate);
  }
  // A short number that is past the end was not meant as the start of a hash.
  if (/^\d{1,5}$/.test(wanted)) throw notFound("entry", wanted, hints.list("entries"));
  return matches.get(matchPrefix(wanted, matches.keys(), "entry", hints.list("entries")))!;
}

/** Checks every link and signature from genesis against the pin. It needs no key. */
export const verifyLedger = method({
  summary: "Check every link and signature of the ledger",
  options: "LedgerVerifyOptions",
  result: "LedgerVerifyResult",
  access: "view",
  // A checkpoint may be a file of this machine.
  inSandbox: false,
  tool: { name: "ledger_verify", effect: "reads", without: ["trust"] },
  async run({ repo, ledger, workspace }, { deep = false, trust, checkpoint }) {
    const head = await ledger.verify({ trust, visit: deep ? deepVerifier(repo) : undefined });
    if (deep) {
      await requireIntact(repo, head.tree, "state");
      await requireIntact(
        repo,
        await repo.objects.uncached().treeOf(head.entry.trustedCommit),
        "trusted tree",
      );
    }
    return {
      ...chainReport(head),
      deep,
      warnings: workspace ? [] : await mirrorWarnings(ledger, head),
      ...(checkpoint !== undefined && { checkpoint: await checkAgainst(ledger, head, checkpoint) }),
    };
  },
});

/** No decision rests on a mirror, so the ledger still verifies. */
async function mirrorWarnings(ledger: Ledger, head: Head): Promise<ErrorReport[]> {
  const findings = await auditMirrors(ledger.repo, ledger.at(head));
  return findings.map(({ message, hint }) => ({ code: "E_FINDINGS", message, hint }));
}

/** `source` is a file, or else a remote. */
async function checkAgainst(ledger: Ledger, head: Head, source: string): Promise<Checkpoint> {
  const { checkFile, checkRemote } = await import("../sync/checkpoints.js");
  return lstat(realPath(source))?.isFile()
    ? checkFile(ledger, head, realPath(source))
    : checkRemote(ledger, head, await chooseRemote(ledger.repo, source));
}

async function requireIntact(repo: Repository, tree: string, name: string): Promise<void> {
  const damage = await findDamage(repo, tree, `Rehashing the ${name}`);
  if (damage.length === 0) return;
  const paths = damage.map(({ path }) => path);
  const message = `The ${name} is damaged at ${listSome(paths)}. ${damage[0]!.error.message}`;
  throw new AwbsError("E_LEDGER_INVALID", message, damage[0]!.error.hint, { paths });
}

export const acceptLedger = method({
  summary: "Accept a ledger that was restored from a backup",
  options: "LedgerAcceptOptions",
  result: "LedgerAcceptResult",
  access: "controls",
  async run(context, { entry }) {
    const { repo, ledger } = context;
    const accepted = await repo.writeLock.hold(() => ledger.accept(entry));
    await asWriter(ledger, ({ session, head }) => repairMirrors(repo, session, head));
    return chainReport(accepted);
  },
});
