// What the options of `run` must satisfy, and how they are saved and shown.
import { resolve } from "node:path";
import { AwbsError } from "../../base/errors.js";
import { shellWord } from "../../base/text.js";
import type { Context } from "../../context/context.js";
import { optionsSchemas } from "../../format/generated/options.js";
import type { RunOptions, ViewCreateOptions } from "../../format/types.js";
import * as hints from "../../hints/index.js";
import { openingsOf } from "../../sandbox/profiles.js";
import { checkNetworkOptions } from "../job/network.js";
import type { JobOptions } from "../job-plan/job.js";
import { applyTerms } from "../land/apply.js";
import { presetOf } from "../view/presets.js";

/** The options that let the command reach more than it would. */
const OPENING = "noSandbox hostNetwork profile allowRead allowWrite allowHost publish env".split(" ");

export const flagOf = (name: string): string =>
  `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export const viewOptionsOf = (options: RunOptions): ViewCreateOptions =>
  Object.fromEntries(
    Object.entries(options).filter(([name]) =>
      Object.hasOwn(optionsSchemas.ViewCreateOptions.properties, name),
    ),
  );

export const usage = (message: string): AwbsError => new AwbsError("E_USAGE", message, hints.help("run"));

/** Whatever can be refused is refused before the command has done any work. */
export function checkCombination(context: Context, options: RunOptions): void {
  const { noSandbox, files, out, map, apply, resume, refresh, merge, keep, discard } = options;
  checkNetworkOptions(options);
  if (files === "mount" && (noSandbox || out !== undefined))
    throw usage("A view is mounted only in the sandbox, and not with --out.");
  if (noSandbox && options.lock) throw usage("--lock needs the sandbox.");
  if (map?.length && !apply && resume === undefined)
    throw usage("--map says where the work lands, so it needs --apply.");
  if (refresh && resume === undefined)
    throw usage("A new run starts on the trusted commit, so --refresh needs --resume.");
  if (merge && !apply && !refresh) throw usage("--merge needs --apply or --refresh.");
  if ((options.skipChecks ?? options.jobs) !== undefined && !apply)
    throw usage("--skip-checks and --jobs are about landing, so they need --apply.");
  if (keep && discard && resume === undefined) throw usage("Give either --keep or --discard.");
  applyTerms(context, { map });
  openingsOf(context.repo.env, options);
}

/** Adds what the preset says of the sandbox. The view takes the rest of it. */
export async function withPreset({ ledger }: Context, options: JobOptions): Promise<JobOptions> {
  const { lock, profile } = presetOf(await (await ledger.read()).state.file("policy"), options);
  return {
    ...options,
    ...(lock && !options.noSandbox && { lock: options.lock ?? lock }),
    ...(profile && !options.noProfile && { profile: [...new Set([...profile, ...(options.profile ?? [])])] }),
  };
}

/** A run may be resumed from another directory, where a relative path would open something else. */
export function withAbsolutePaths<Options extends RunOptions>(options: Options): Options {
  const absolute = (path: string): string => (/^~(\/|$)/.test(path) ? path : resolve(path));
  const { allowRead, allowWrite, profile } = options;
  return {
    ...options,
    ...(allowRead && { allowRead: allowRead.map(absolute) }),
    ...(allowWrite && { allowWrite: allowWrite.map(absolute) }),
    ...(profile && { profile: profile.map((name) => (/[./]/.test(name) ? absolute(name) : name)) }),
  };
}

/** The flags that open the sandbox, without the value of any variable. */
export function openedBy(options: RunOptions): string[] {
  return Object.entries(options)
    .filter(([name, value]) => OPENING.includes(name) && value)
    .flatMap(([name, value]) => {
      if (!Array.isArray(value)) return [flagOf(name)];
      const words = value.map((each) => (name === "env" ? String(each).split("=")[0]! : String(each)));
      return words.map((word) => `${flagOf(name)} ${shellWord(word)}`);
    });
}
