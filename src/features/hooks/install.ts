import { rmdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { AwbsError } from "../../base/errors.js";
import type { ErrorReport } from "../../format/types.js";
import type { Repository } from "../../git/repository.js";
import * as hints from "../../hints/index.js";
import { warningsOf } from "../../ledger/commit-point.js";
import { LEDGER_REF } from "../../ledger/ref-names.js";
import { listDirectory, lstat, move, remove, replaceFile } from "../../system/files.js";
import { packagePath } from "../../system/package.js";
import {
  defaultDirectory,
  ownDirectory,
  pointGitAtOwnDirectory,
  pointGitBack,
  readPlacement,
} from "./placement.js";
import { settingsText } from "./settings.js";
import { CLIENT_HOOKS, installedSettings } from "./status.js";

/** Forwarded whether the user has them yet or not. */
const COMMON_HOOKS =
  `applypatch-msg post-applypatch prepare-commit-msg commit-msg post-commit post-checkout post-merge
  post-rewrite pre-auto-gc pre-receive update post-receive post-update sendemail-validate`.split(/\s+/);

/** Forwarded only if the user has them: by being there, they would slow Git down or change what it does. */
const RARE_HOOKS = /^(post-index-change|push-to-checkout|proc-receive|p4-[a-z-]+)$/;

export interface Server {
  /** The entry that the ledger must hold. */
  trust: string;
  /** Whether this repository is also worked in, and so needs the other hooks too. */
  isClone: boolean;
}

/** Safe to repeat. A server stays a server until the hooks are uninstalled. */
export async function installHooks(repo: Repository, home: string, server?: Server): Promise<void> {
  const { wanted, forwardsTo, declined } = await readPlacement(repo);
  const earlier = installedSettings(repo);
  const trust = server?.trust ?? earlier?.trust ?? "";
  const guards = server
    ? [...(server.isClone ? CLIENT_HOOKS : []), "pre-receive"]
    : trust
      ? earlier!.guards.split(" ")
      : CLIENT_HOOKS;
  const settings = settingsText({
    node: process.execPath,
    program: packagePath("bin/git-awbs"),
    home,
    user_hooks: forwardsTo ?? "",
    trust,
    guards: guards.join(" "),
  });
  if (forwardsTo === undefined) {
    await removeOwnDirectory(repo);
    wanted.install(guards, settings);
  } else {
    const theirs = listDirectory(resolve(repo.top, forwardsTo));
    const rare = theirs.filter((name) => RARE_HOOKS.test(name));
    wanted.install([...new Set([...guards, ...CLIENT_HOOKS, ...COMMON_HOOKS, ...rare])], settings);
    await pointGitAtOwnDirectory(repo);
    leaveDefaultDirectory(repo);
  }
  await noteGuardedBranch(repo);
  if (declined) await repo.git.run(["config", "--local", "awbs.hooks", "true"]);
  const { active } = await readPlacement(repo);
  if (active === wanted.path) return;
  throw new AwbsError(
    "E_HOOK_REJECTED",
    `A core.hooksPath of ${active} overrides the one for the hooks of git-awbs.`,
    hints.makeHooksPathLocal(),
  );
}

/** For commands that set a clone up: it respects `awbs.hooks`, and a failure is a warning. */
export const ensureHooks = (repo: Repository, home: string): Promise<ErrorReport[]> =>
  warningsOf(async () => {
    if (!(await readPlacement(repo)).declined) await installHooks(repo, home);
  });

/** For `init` and `join`. With `noHooks`, it notes that this clone does without, so that their absence is no finding. */
export const setUpHooks = (repo: Repository, home: string, noHooks = false): Promise<ErrorReport[]> =>
  changingHooks(repo, async () => {
    if (noHooks) await repo.git.run(["config", "--local", "awbs.hooks", "false"]);
    return ensureHooks(repo, home);
  });

/** Two installations at once could each take the other's hook for the user's. */
export const changingHooks = <T>(repo: Repository, work: () => Promise<T>): Promise<T> =>
  repo.writeLock.hold((session) => session.step(["config.lock"], work));

export async function uninstallHooks(repo: Repository): Promise<void> {
  await removeOwnDirectory(repo);
  leaveDefaultDirectory(repo);
  remove(policyCache(repo));
}

/** A link may lead to the hooks of another database. */
function leaveDefaultDirectory(repo: Repository): void {
  const usual = defaultDirectory(repo);
  if (lstat(usual.path)?.isDirectory()) usual.uninstall();
}

/** What other tools installed there goes where they would have put it, unless that is the user's own directory. */
async function removeOwnDirectory(repo: Repository): Promise<void> {
  const [own, usual] = [ownDirectory(repo), defaultDirectory(repo).path];
  if (!lstat(own.path)) return;
  await pointGitBack(repo);
  own.uninstall();
  for (const name of lstat(usual)?.isSymbolicLink() ? [] : listDirectory(own.path)) {
    if (!lstat(join(usual, name))) move(join(own.path, name), join(usual, name));
  }
  if (listDirectory(own.path).length === 0) rmdirSync(own.path);
}

const policyCache = (repo: Repository): string => join(repo.localDirectory, "guarded");

/** The hooks keep this file up to date. Written now, it names the branch even if the ledger goes before they run. */
async function noteGuardedBranch(repo: Repository): Promise<void> {
  const text = await repo.git.text(["cat-file", "blob", `${LEDGER_REF}:policy`], { allow: [128] });
  const branch = /,"protectedBranch":"([^"\\]+)"/.exec(text)?.[1];
  if (branch) replaceFile(policyCache(repo), `stale false refs/heads/${branch}\n`);
}
