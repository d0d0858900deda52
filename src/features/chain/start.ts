import { defaultPolicy, requireNoEarlierChain, startChain } from "../../authority/bootstrap.js";
import { AwbsError, catching } from "../../base/errors.js";
import { advanceCheckout } from "../../checkout/advance.js";
import { requireOwnKeys } from "../../context/access.js";
import type { Context } from "../../context/context.js";
import { latestSnapshot } from "../../context/newest-entry.js";
import { askSession } from "../../context/session.js";
import { authorityState } from "../../context/signing.js";
import type { ErrorReport, InitOptions, InitResult, LedgerBootstrapResult } from "../../format/types.js";
import { currentBranch } from "../../git/worktrees.js";
import * as hints from "../../hints/index.js";
import type { KeyFiles } from "../../keys/files.js";
import type { Snapshot } from "../../ledger/ledger.js";
import { branchRef, LEDGER_REF } from "../../ledger/ref-names.js";
import { asWriter } from "../../ledger/writer.js";
import { resolveUpstream } from "../../remote/upstream.js";
import { chooseRemote } from "../sync/choose-remote.js";

/** Makes the first entry at HEAD or at the followed branch, unless there is one or HEAD has no commit. Returns whether it did. */
export function startUnlessStarted(
  { repo, ledger, now }: Context,
  keys: Pick<KeyFiles, "save">,
  { fresh = false, follow }: InitOptions,
): Promise<boolean> {
  return repo.writeLock.hold(async (session) => {
    if (await repo.refs.read(LEDGER_REF)) return false;
    const upstream = follow === undefined ? undefined : await resolveUpstream(repo, follow);
    const [trustedCommit, branch] = upstream
      ? [upstream.commit, branchRef(upstream.branch)]
      : await Promise.all([repo.findCommit("HEAD"), currentBranch(repo, repo.gitDir)]);
    await requireNoEarlierChain(ledger, trustedCommit, fresh);
    if (!trustedCommit) return false;
    if (!branch?.startsWith("refs/heads/")) {
      throw new AwbsError(
        "E_USAGE",
        "HEAD is on no branch, so there is none to protect.",
        "Run `git switch BRANCH` or `git switch -c main` first.",
      );
    }
    await startChain(ledger, keys, session, {
      policy: {
        ...defaultPolicy(branch.slice("refs/heads/".length)),
        ...(upstream && { follow: upstream.source }),
      },
      trustedCommit,
      time: now(),
    });
    if (upstream) await advanceCheckout(repo, session, { branch, to: trustedCommit });
    return true;
  });
}

/** A clone does not carry the ledger, so until something has landed only its remote shows that there is one. Returns warnings. */
async function requireNoChainOnRemote({ repo, ledger }: Context): Promise<ErrorReport[]> {
  // These refusals come first, since --fresh does not lift them.
  await requireNoEarlierChain(ledger, null, true);
  const remote = await catching(chooseRemote(repo, undefined), "E_NOT_FOUND");
  if (remote instanceof AwbsError) return [];
  const listing = await remote.glanceAt(LEDGER_REF);
  if (listing?.has(LEDGER_REF))
    throw new AwbsError(
      "E_EARLIER_CHAIN",
      `${remote.label} already holds a chain.`,
      hints.useOrLeaveEarlierChain(),
    );
  if (listing) return [];
  const message = `Could not ask ${remote.label} whether it already holds a chain.`;
  return [{ code: "E_REMOTE", message, hint: hints.lookForRemoteChain(remote.label) }];
}

export async function startAtHead(
  context: Context,
  { fresh = false, follow }: InitOptions,
): Promise<InitResult & { warnings: ErrorReport[] }> {
  const { repo, ledger, keys } = context;
  const isNew = !(await repo.refs.read(LEDGER_REF));
  const warnings = isNew && !fresh ? await requireNoChainOnRemote(context) : [];
  // A session that waits for the chain makes the key itself.
  const bySession = isNew && (await askSession(context, { call: "bootstrap", fresh, follow }));
  const created = bySession || (await startUnlessStarted(context, keys, { fresh, follow }));
  if (!(await repo.refs.read(LEDGER_REF)))
    return {
      chainId: null,
      trustedCommit: null,
      authority: "unavailable",
      protectedBranch: null,
      created: false,
      warnings,
    };
  return { ...(await asWriter(ledger, (snapshot) => describe(context, snapshot, created))), warnings };
}

/** Carries the state over to a new chain with a new key. The old head is the parent of its genesis. */
export async function startSuccessor(context: Context): Promise<LedgerBootstrapResult> {
  requireOwnKeys(context);
  await latestSnapshot(context);
  return asWriter(context.ledger, async (writer) => {
    const { head, state, session } = writer;
    const { operation, trustedCommit } = head.entry;
    const authority = await authorityState(context, writer);
    if (authority === "ready" && operation.type === "genesis" && operation.predecessor)
      return { ...(await describe(context, writer, false)), predecessor: operation.predecessor.chainId };
    if (authority !== "degraded-readonly") {
      throw new AwbsError(
        "E_USAGE",
        "The key is not lost, so the chain needs no successor.",
        authority === "ready" ? hints.rotateKey() : hints.recoverOrMoveKey(),
      );
    }
    const successor = await startChain(context.ledger, context.keys, session, {
      policy: await state.file("policy"),
      predecessor: { chainId: head.chainId, entryHash: head.hash, commit: head.commit },
      trustedCommit,
      time: context.now(),
    });
    return { ...(await describe(context, context.ledger.at(successor), true)), predecessor: head.chainId };
  });
}

async function describe(context: Context, snapshot: Snapshot, created: boolean): Promise<InitResult> {
  const { head, state } = snapshot;
  const { protectedBranch, follow } = await state.file("policy");
  return {
    chainId: head.chainId,
    trustedCommit: head.entry.trustedCommit,
    authority: await authorityState(context, snapshot),
    protectedBranch,
    ...(follow !== undefined && { follow }),
    created,
  };
}
