// The checks of `doctor`. Each looks at one thing that this machine or this clone must provide, and changes nothing.
import { hasCode, toAwbsError } from "../../base/errors.js";
import { count, listSome, shellWord } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { requireNotSetAside } from "../../context/rebuild-places.js";
import { authorityState } from "../../context/signing.js";
import type { DoctorResult } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { probeSandbox } from "../../sandbox/probe.js";
import { indexHealth } from "../../search-index/health.js";
import { packageVersion } from "../../system/package.js";
import { hooksStatus } from "../hooks/status.js";
import { staleLocks } from "./stale-locks.js";

type Verdict = Omit<DoctorResult["checks"][number], "name">;

const fine = (message: string): Verdict => ({ state: "ok", message, hint: null });
const note = (message: string, hint: string): Verdict => ({ state: "note", message, hint });
const problem = (message: string, hint: string): Verdict => ({ state: "problem", message, hint });

const isAtLeast = (version: string, least: string): boolean =>
  version.localeCompare(least, "en", { numeric: true }) >= 0;

/** For a check that needs a chain. It has no hint, because the check of the ledger already says how to start one. */
const notYet = (message: string): Verdict => ({ state: "note", message, hint: null });

const hasNoChain = ({ ledger }: Context): Promise<boolean> =>
  ledger.head().then(
    () => false,
    (error: unknown) => hasCode(error, "E_NOT_INITIALIZED"),
  );

const CHECKS: Record<string, (context: Context) => Promise<Verdict>> = {
  async versions({ repo }) {
    const [git = ""] = /\d[\d.]*\d/.exec(await repo.git.text(["version"])) ?? [];
    const found = `git-awbs ${packageVersion()}, Node ${process.versions.node}, Git ${git}.`;
    if (!isAtLeast(git, "2.39")) return problem(found, "Put Git 2.39 or later on PATH.");
    return isAtLeast(process.versions.node, "20.19")
      ? fine(found)
      : problem(found, "Install Node 20.19 or later.");
  },

  async ledger({ ledger }) {
    const { entry, chainId } = await ledger.head();
    return fine(`${count(entry.sequence + 1, "entry", "entries")} of chain ${chainId}.`);
  },

  async key(context) {
    requireNotSetAside(context.repo);
    const snapshot = await context.ledger.read().catch(toAwbsError);
    if (hasCode(snapshot, "E_NOT_INITIALIZED")) return notYet("Starting a chain makes its key.");
    if (snapshot instanceof Error)
      return note("Only a ledger that verifies says which keys are valid.", "Mend the ledger first.");
    const state = await authorityState(context, snapshot);
    if (state === "ready") return fine("A valid key is ready to sign.");
    if (state === "unavailable") {
      return problem(
        "The key is sealed or locked, or the authority that holds it does not answer.",
        hints.inspectSession(),
      );
    }
    return note(
      `${context.home} holds no valid key, so this clone verifies but cannot sign.`,
      hints.findOrRestoreKey(),
    );
  },

  async hooks(context) {
    const { state, directory, findings } = await hooksStatus(context.repo);
    if (state === "missing" && (await hasNoChain(context)))
      return notYet("Starting or joining a chain installs them.");
    if (findings[0]) return problem(findings[0].message, findings[0].hint);
    return state === "off"
      ? note("This clone does without hooks.", hints.addHooks())
      : fine(`Installed in ${directory}.`);
  },

  async sandbox({ repo }) {
    const failure = await probeSandbox(repo.env);
    return failure ? note(failure.message, failure.hint) : fine("`run` can confine an agent.");
  },

  async index(context) {
    return fine(await indexHealth(context));
  },

  async locks({ repo }) {
    const locks = staleLocks(repo);
    if (locks.length === 0) return fine("No lock file has been left behind.");
    return problem(
      `These lock files are over a minute old: ${listSome(locks)}.`,
      `If no Git command is running, run \`rm ${locks.map(shellWord).join(" ")}\`.`,
    );
  },
};

export async function diagnose(context: Context): Promise<DoctorResult> {
  const checks = await Promise.all(
    Object.entries(CHECKS).map(async ([name, check]) => {
      const verdict = await check(context).catch((thrown: unknown) => {
        const { message, hint } = toAwbsError(thrown);
        return problem(message, hint);
      });
      return { name, ...verdict };
    }),
  );
  const findings = checks
    .filter(({ state }) => state === "problem")
    .map(({ name, message, hint }) => ({ code: name.toUpperCase(), message, hint: hint! }));
  return { checks, findings };
}
