import { join, relative } from "node:path";
import { LocalAuthority } from "../authority/local-authority.js";
import type { ServiceClient } from "../authority/service/client.js";
import type { SignerSource } from "../authority/transaction.js";
import { AwbsError } from "../base/errors.js";
import { VIEW_MANIFEST } from "../base/paths.js";
import type { ProgressListener } from "../base/progress.js";
import { printable } from "../base/text.js";
import { cleanSecret } from "../crypto/secret.js";
import { Repository } from "../git/repository.js";
import * as hints from "../hints/index.js";
import { KeyFiles } from "../keys/files.js";
import { Ledger } from "../ledger/ledger.js";
import { isCloneInPlace, listPins, Pins, pinsWithCloneId } from "../ledger/pins.js";
import { isInside, lstat, realPath } from "../system/files.js";
import { homeDirectory } from "../system/home.js";
import { dropOtherwiseFiltered } from "../workspace/cache-shelves.js";
import { enclosingWorkspace, readManifest } from "../workspace/manifest.js";
import { isWorkspaceOf, Registry } from "../workspace/registry.js";
import type { Descriptor } from "./method.js";
import type { SandboxedCaller } from "./sandboxed-caller.js";

export interface OpenOptions {
  /** Run `git init` if the directory is in no repository. */
  create?: boolean;
  /** Where keys and pins live. By default `AWBS_HOME`, or the platform's per-user state directory. */
  home?: string;
  /** The environment for Git, and for finding `home`. By default this process's. */
  env?: NodeJS.ProcessEnv;
  /** Git's `--git-dir` and `--work-tree`. The variables of the same meaning in `env` are ignored. */
  gitDir?: string | undefined;
  workTree?: string | undefined;
  /** What a session, or a service that has a token, asks of each call that signs. A call may give its own. */
  controllerToken?: string | undefined;
  clock?: () => Date;
  onProgress?: ProgressListener;
}

/** The method checks `options` itself. */
export type NamedMethod = ((context: Context, options: unknown) => Promise<object>) & {
  descriptor: Descriptor;
};

/** What the methods of an open database share. */
export interface Context {
  repo: Repository;
  ledger: Ledger;
  registry: Registry;
  keys: KeyFiles;
  /** The authority of this process. `submit` knows when another one signs. */
  authority: LocalAuthority;
  controllerToken: string | undefined;
  /** The connection to the service that `awbs.authority` names, once it is needed. */
  services: Map<string, Promise<ServiceClient>>;
  /** What to stop when the database is closed, before its Git processes. */
  onClose: Set<() => unknown>;
  /** Present while a call assumes that this clone has the remote's newest entry. */
  guess?: { state: "open" | "wrong" | "settled" };
  /** Set by `withScratchObjects`. */
  isScratch?: true;
  home: string;
  now(): string;
  /** The top of the workspace that the database was opened from, if it was. */
  workspace: string | undefined;
  /** The directory that was opened, as a repository path. The caller's paths are relative to it. */
  prefix: string;
  /** The public methods by name, for a server that offers some of them. */
  methods: ReadonlyMap<string, NamedMethod>;
  sandboxed?: SandboxedCaller;
}

/** `signers` takes the place of the keys in `home`. */
export async function openContext(
  path: string,
  options: OpenOptions,
  signers?: SignerSource,
): Promise<Context> {
  const { env = process.env, clock = () => new Date(), onProgress = () => undefined, create } = options;
  const controllerToken =
    options.controllerToken === undefined
      ? undefined
      : cleanSecret(options.controllerToken, "controller token");
  const home = realPath(options.home ?? homeDirectory(env));
  const directory = realPath(path);
  const found = enclosingWorkspace(directory);
  // A database may track a file of the manifest's name; its pin tells it from a workspace.
  const workspace = found && !new Pins(home, join(found, ".git")).isPinnedHere() ? found : undefined;
  // A count of progress, as of the files to index, would include those outside the workspace's view.
  const withoutCounts: ProgressListener = ({ done: _done, total: _total, ...rest }) => onProgress(rest);
  const repo = workspace
    ? await Repository.open(databaseOf(workspace, home), { env, onProgress: withoutCounts })
    : await Repository.open(directory, {
        env,
        onProgress,
        create,
        location: { GIT_DIR: options.gitDir, GIT_WORK_TREE: options.workTree },
      });
  await dropOtherwiseFiltered(repo);
  const ledger = new Ledger(repo, home);
  const keys = new KeyFiles(home);
  const now = (): string => clock().toISOString();
  const top = workspace ?? repo.workTree;
  return {
    repo,
    ledger,
    registry: new Registry(repo, home),
    keys,
    authority: new LocalAuthority(
      ledger,
      signers ?? ((chainId, publicKeys) => keys.signer(chainId, publicKeys)),
      now,
    ),
    controllerToken,
    methods: new Map(),
    services: new Map(),
    onClose: new Set(),
    home,
    now,
    workspace,
    prefix: top && isInside(directory, top) ? relative(top, directory) : "",
  };
}

export async function closeContext({ onClose, repo }: Context): Promise<void> {
  await Promise.allSettled(Array.from(onClose, async (stop) => stop()));
  onClose.clear();
  await repo.close();
}

/** The manifest only names a clone. The path comes from our own pin, so an agent cannot lead us to a repository of its own. */
function databaseOf(workspace: string, home: string): string {
  if (!lstat(join(workspace, VIEW_MANIFEST))) return databaseThatMade(workspace, home);
  const manifest = readManifest(workspace);
  const pin = manifest && pinsWithCloneId(home, manifest.cloneId).find(isCloneInPlace);
  if (pin) return pin.path;
  throw new AwbsError(
    "E_WORKSPACE",
    manifest
      ? `The database of the workspace ${printable(workspace)} is hidden by a sandbox, has moved, or is not pinned in ${home}.`
      : `${printable(join(workspace, VIEW_MANIFEST))} is damaged.`,
    hints.runInDatabase(),
  );
}

/** `git clean -x` and `git stash --all` take the manifest away, so each pinned clone is asked. */
function databaseThatMade(workspace: string, home: string): string {
  const [pin, another] = listPins(home).filter(
    (one) => isCloneInPlace(one) && isWorkspaceOf(one.path, workspace),
  );
  if (pin && !another) return pin.path;
  throw new AwbsError(
    "E_WORKSPACE",
    `The workspace ${printable(workspace)} has lost its ${VIEW_MANIFEST}, as after \`git clean -x\`, and its database cannot be found from here.`,
    hints.refreshToRestoreFile(),
  );
}
