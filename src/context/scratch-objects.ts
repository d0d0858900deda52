import { LocalAuthority } from "../authority/local-authority.js";
import { Ledger } from "../ledger/ledger.js";
import type { Context } from "./context.js";

/**
 * Lends `work` the database for a dry run that has to write objects. They are thrown away afterwards, and no other
 * process can see them, so its requests are planned in this one.
 */
export function withScratchObjects<T>(context: Context, work: (context: Context) => Promise<T>): Promise<T> {
  return context.repo.withScratchObjects((repo) => {
    const ledger = new Ledger(repo, context.home);
    const authority = new LocalAuthority(
      ledger,
      (chainId, keys) => context.keys.signer(chainId, keys),
      context.now,
    );
    return work({ ...context, repo, ledger, authority, isScratch: true });
  });
}
