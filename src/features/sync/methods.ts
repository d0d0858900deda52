import { AwbsError } from "../../base/errors.js";
import { serviceAddress } from "../../context/authority-route.js";
import { method } from "../../context/method.js";
import { chainReport } from "../../context/reports.js";
import { authorityState, checkoutFields, submit } from "../../context/signing.js";
import * as hints from "../../hints/index.js";
import { sessionChain, withoutSession } from "../../keys/session/record.js";
import { parseCheckpoint } from "../../ledger/checkpoint.js";
import { Remote } from "../../remote/remote.js";
import { realPath } from "../../system/files.js";
import { chooseRemote } from "./choose-remote.js";

/** Takes the remote's new entries once they verify, and gives it ours. It needs a key only to requeue, or to record what upstream has brought. */
export const sync = method({
  summary: "Exchange the ledger with a remote",
  options: "SyncOptions",
  result: "SyncResult",
  access: "signs",
  async run(context, options) {
    const { repo, ledger } = context;
    const { fetchUpstream, followedBy, followTrusted } = await import("../follow/upstream.js");
    const source = await followedBy(ledger, options);
    if (source !== undefined && options.remote === undefined && !(await Remote.configured(repo))) {
      // The ledger of someone who follows a host stays here until they name a remote for it.
      if (options.changesets || options.requeue)
        throw new AwbsError("E_USAGE", "This ledger is not shared.", hints.nameRemote());
      const upstream = await fetchUpstream(context, source, options);
      const nothing = { received: 0, sent: 0, changesetsReceived: [], changesetsSent: [], warnings: [] };
      const checkout = checkoutFields(await followTrusted(ledger));
      return { remote: source, ...chainReport(await ledger.head()), ...nothing, upstream, ...checkout };
    }
    const remote = await chooseRemote(repo, options.remote);
    const { exchange } = await import("./sync.js");
    const { forkToRequeue, requeueUnfinished } = await import("./fork.js");
    const { head, checkout, ...tally } = await exchange(ledger, remote, options);
    const fork = options.requeue ? await forkToRequeue(ledger) : undefined;
    const requeued =
      fork &&
      (await (
        await import("./requeue.js")
      ).requeue(ledger, fork, {
        submit: (name, params) => submit(context, name, params, {}),
        now: context.now,
      }));
    if (await forkToRequeue(ledger)) tally.warnings.push(requeueUnfinished().toJSON());
    const followed = await followedBy(ledger, {});
    const upstream = followed === undefined ? undefined : await fetchUpstream(context, followed, options);
    return {
      remote: remote.label,
      ...chainReport(requeued || upstream ? await ledger.head() : head),
      ...(upstream && { upstream }),
      ...tally,
      ...(requeued && { requeued }),
      ...checkoutFields(upstream ? await followTrusted(ledger) : checkout),
    };
  },
});

export const join = method({
  summary: "Make this clone a member of a remote's database",
  options: "JoinOptions",
  result: "JoinResult",
  access: "controls",
  async run(context, options) {
    const { repo, ledger, keys, home } = context;
    const remote = await chooseRemote(repo, options.remote);
    // A session that waits for a new chain would never hold the key that joining makes.
    if (!ledger.pins.find()) await withoutSession(keys, sessionChain(ledger), async () => undefined);
    const { joinChain } = await import("./join.js");
    const { head, firstUse, checkout, warnings } = await joinChain(ledger, remote, options.trust);
    const { setUpHooks } = await import("../hooks/install.js");
    warnings.push(...(await setUpHooks(repo, home, options.noHooks)));
    const snapshot = ledger.at(head);
    const { state } = snapshot;
    const key = serviceAddress(context)
      ? undefined
      : await keys.ownKey(head.chainId, await state.file("keys"));
    return {
      remote: remote.label,
      ...chainReport(head),
      authority: await authorityState(context, snapshot),
      protectedBranch: (await state.file("policy")).protectedBranch,
      firstUse,
      publicKey: key?.publicKey ?? null,
      keyAddCommand: key && !key.valid ? hints.addKeyCommand(key.publicKey) : null,
      ...checkoutFields(checkout),
      warnings,
    };
  },
});

export const checkpointLedger = method({
  summary: "Keep a signed statement of the head in another place",
  options: "LedgerCheckpointOptions",
  result: "LedgerCheckpointResult",
  access: "signs",
  async run(context, options) {
    const { repo, ledger } = context;
    if (options.out === undefined && options.remote === undefined) {
      throw new AwbsError("E_USAGE", "Say where the checkpoint goes.", hints.nameCheckpointPlace());
    }
    const file = options.out === undefined ? null : realPath(options.out);
    const remote = options.remote === undefined ? undefined : await chooseRemote(repo, options.remote);
    const statement = (await submit(context, "checkpoint", {}, {})).statement!;
    const checkpoint = await parseCheckpoint(statement, "The authority's answer");
    const head = await ledger.head();
    const { pushTo, writeFile } = await import("./checkpoints.js");
    if (file) await writeFile(ledger, head, file, statement);
    const ref = remote ? await pushTo(ledger, head, remote, { statement, checkpoint }) : null;
    return { ...chainReport(head), checkpoint, file, remote: remote?.label ?? null, ref };
  },
});
