// Sharing a chain through a remote, and following a host's branch.
import { shortId } from "../base/ids.js";
import { LEDGER_REF } from "../base/ledger-refs.js";
import { printable } from "../base/text.js";
import { awbs, git } from "./quoting.js";

export const sync = (): string => "Run `git awbs sync`.";

export const syncAgain = (): string => "Run `git awbs sync` again.";

export const acceptRewrite = (): string =>
  "To follow it all the same, run `git awbs sync --accept-rewrite`. That keeps the present commit on a branch.";

export const spreadSuccessor = (chainId: string): string =>
  `If there is a remote, run ${awbs`sync`}. Every other clone must then run ${awbs`join ${{ trust: chainId }}`}.`;

export const landRequeued = (): string =>
  "Land each with `git awbs apply CHANGESET`, which says how to merge one that conflicts.";

export const compareChainId = (): string =>
  "This chain was pinned on the remote's word. Compare its id with the owner's `git awbs status`.";

export const requeueAgain = (): string => "Run `git awbs sync --requeue` again.";

export const requeue = (): string =>
  "Run `git awbs sync --requeue`. It archives this side, takes the remote's, and makes the work done here pending again.";

export const settleRevokedSide = (): string =>
  `If that key was stolen, have ${LEDGER_REF} there deleted, then run ${awbs`sync`}. If that side is right, make a new clone and run ${awbs`join`}.`;

export const askOwnerToSync = (): string =>
  "Its owner publishes one with `git awbs sync`; `git push` does not send it.";

export const joinInNewClone = (): string =>
  "Check the remote. To use its chain, make a new clone of it and run `git awbs join` there.";

export const joinSuccessor = (): string =>
  "Check the remote. If its chain succeeds this one, get the new id from the owner and run `git awbs join --trust ID`.";

export const nameRemote = (): string => "Name the remote to share it with: `git awbs sync REMOTE`.";

export const trustLfsServer = (): string =>
  "An agent can write that file. If the server is yours, run `git config lfs.url URL`. Otherwise remove the file with `git awbs commit`, or reject the changeset that brings it.";

export const followInstead = (branch: string, upstream: string): string =>
  `If ${printable(branch)} takes only pull requests there, follow it instead, with ${awbs`policy set ${{ follow: upstream }}`}.`;

export const confirmPush = (): string =>
  "The push was not confirmed. Once that is mended, `git awbs sync` and `git awbs log` show whether it landed. " +
  "An apply, or a command with --operation-id, can simply be run again: it lands once.";

export const adoptFromRemote = (remote: string, commit: string): string =>
  `If the work is wanted, run ${git`fetch ${remote}`}, then ${awbs`adopt ${shortId(commit)}`}.`;
