import { join } from "node:path";
import { Turns } from "../../base/collections.js";
import { AwbsError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { closeContext, type Context } from "../../context/context.js";
import { sessionChain } from "../../keys/session/record.js";
import { lstat } from "../../system/files.js";

interface Opened {
  context: Context;
  stamp: string;
  calls: Set<Promise<unknown>>;
}

/** The database of a process that runs for months. It is opened anew when its configuration is replaced. */
export class ServedDatabase {
  private readonly turns = new Turns();
  private opened: Opened | undefined;

  constructor(
    private readonly commonDir: string,
    private readonly open: () => Promise<Context>,
  ) {}

  /** Runs `work` if the database holds the chain that the caller means. */
  async use<T>(chainId: string, work: (context: Context) => Promise<T>): Promise<T> {
    const { call } = await this.turns.take(async () => {
      const { context, calls } = await this.current();
      const started = requireChain(context, chainId).then(() => work(context));
      calls.add(started);
      return { call: started.finally(() => calls.delete(started)) };
    });
    return call;
  }

  async close(): Promise<void> {
    const { opened } = this;
    this.opened = undefined;
    if (!opened) return;
    await Promise.allSettled(opened.calls);
    await closeContext(opened.context);
  }

  private async current(): Promise<Opened> {
    const config = lstat(join(this.commonDir, "config"));
    const stamp = `${config?.ino}:${config?.ctimeMs}`;
    if (this.opened?.stamp === stamp) return this.opened;
    // A call that still uses the old one must not hold up the others.
    void this.close();
    const context = await this.open();
    if (context.repo.commonDir === this.commonDir)
      return (this.opened = { context, stamp, calls: new Set() });
    await closeContext(context);
    throw new AwbsError(
      "E_AUTHORITY_UNAVAILABLE",
      `The authority's repository ${this.commonDir} is gone.`,
      "Stop the authority, and start it where the repository is now.",
    );
  }
}

async function requireChain({ ledger }: Context, wanted: string): Promise<void> {
  const chainId = sessionChain(ledger);
  if (chainId === wanted) return;
  throw new AwbsError(
    "E_UNKNOWN_CHAIN",
    `The authority serves chain ${shortId(chainId)}, not ${shortId(wanted)}.`,
    "Check that `git config awbs.authority` names the service of this database.",
  );
}
