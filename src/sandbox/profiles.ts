// What the user opens to the command, by option and by profile.
import { homedir } from "node:os";
import { dirname, join, posix, resolve } from "node:path";
import { decodeText } from "../base/encoding.js";
import { AwbsError } from "../base/errors.js";
import { listSome, printable } from "../base/text.js";
import type { RunOptions, SandboxProfile } from "../format/types.js";
import { parseRecord } from "../format/validate.js";
import { listDirectory, lstat, makeDirectory, realPath } from "../system/files.js";
import { packagePath } from "../system/package.js";
import { readBoundedFile } from "../system/text-input.js";

const MOST_PROFILE_BYTES = 1024 * 1024;

export interface Openings {
  /** Absolute paths. */
  allowRead: string[];
  allowWrite: string[];
  /** Paths that must lead where they do outside, through whatever links lie on the way. That opens nothing. */
  links: string[];
  /** As `--allow-host` takes them. */
  allowHost: string[];
  /** Relative to the home directory. */
  copy: string[];
  env: string[];
}

/** What `--allow-read` and `--allow-write` name, without what a profile adds. */
export const openedPaths = (
  host: NodeJS.ProcessEnv,
  options: RunOptions,
): Pick<Openings, "allowRead" | "allowWrite"> => openingsOf(host, { ...options, profile: [] });

export function openingsOf(host: NodeJS.ProcessEnv, options: RunOptions): Openings {
  const absolute = (from: string, path: string): string =>
    resolve(
      from,
      path.replace(/^~(?=\/|$)/, () => host.HOME ?? homedir()),
    );
  const given = (paths: readonly string[] = []): string[] =>
    paths.map((typed) => {
      const path = absolute(".", typed);
      if (lstat(realPath(path))) return path;
      throw new AwbsError(
        "E_NOT_FOUND",
        `There is no ${printable(path)} to open to the command.`,
        "Make it first.",
      );
    });
  const openings: Openings = {
    allowRead: given(options.allowRead),
    allowWrite: given(options.allowWrite),
    links: [],
    allowHost: [],
    copy: [],
    env: [],
  };
  for (const name of options.profile ?? []) {
    const file = profileFile(name);
    const { allowRead = [], allowWrite = [], allowHost = [], copy = [], env = [] } = readProfile(file);
    for (const path of allowWrite)
      if (path.endsWith("/") && !options.dryRun) makeDirectory(absolute(dirname(file), path), 0o700);
    openings.allowRead.push(...allowRead.map((path) => absolute(dirname(file), path)));
    openings.allowWrite.push(...allowWrite.map((path) => absolute(dirname(file), path)));
    openings.allowHost.push(...allowHost);
    openings.copy.push(...copy.map((path) => posix.normalize(path.slice(1)).slice(1)));
    openings.env.push(...env);
  }
  openings.env.push(...(options.env ?? []));
  return openings;
}

/** A shipped name comes first, so that a file which an agent has landed cannot stand in for it. */
function profileFile(name: string): string {
  const directory = packagePath("templates/sandbox");
  const shipped = listDirectory(directory).map((file) => file.replace(/\.json$/, ""));
  if (shipped.includes(name)) return join(directory, `${name}.json`);
  if (lstat(realPath(name))?.isFile()) return resolve(name);
  throw new AwbsError(
    "E_NOT_FOUND",
    `There is no profile "${printable(name)}".`,
    `Give ${listSome(shipped)}, or the path of a file like those in ${directory}.`,
  );
}

const readProfile = (file: string): SandboxProfile =>
  parseRecord(
    "SandboxProfile",
    decodeText(readBoundedFile(file, MOST_PROFILE_BYTES), file),
    (problem, isPastLimit) =>
      new AwbsError(
        isPastLimit ? "E_LIMIT" : "E_USAGE",
        `${printable(file)} is not a profile: ${problem}.`,
        "A profile is a JSON object with the lists allowRead, allowWrite, allowHost, copy and env.",
      ),
  );
