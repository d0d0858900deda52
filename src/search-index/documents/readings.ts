// How each file is to be read: as it is, as a document of a known format, or through Git's `textconv`.
import { hashJson, sha256 } from "../../base/hash.js";
import { attributesOf, ruleFilesAbove } from "../../git/convert.js";
import type { Repository } from "../../git/repository.js";
import { ATTRIBUTES_FILE } from "../../git/tree.js";
import { attributeTexts } from "../../git/user-rules.js";
import { formatOf, type Format } from "./converted.js";

/** The same name and blob always give the same text. */
export type Reader = { name: Format; command?: undefined } | { name: string; command: string };

export interface Reading {
  reader: Reader | undefined;
  /** Whether it has a `textconv` that is not run, because it may decrypt. */
  isWithheld?: boolean;
  /** Whether a checkout holds other text than the blob does. */
  isFiltered: boolean;
  /** The file's `working-tree-encoding`. Its blob is UTF-8. */
  encoding: string | undefined;
}

/** Programs that convert a file, and that take no key or password. */
const CONVERTERS = new Set(
  `antiword catdoc catppt xls2csv docx2txt odt2txt pandoc unrtf djvutxt ps2ascii xlsx2csv in2csv nbstripout plutil
  gzip gunzip zcat bzip2 bzcat xz xzcat zstd zstdcat iconv strings hexdump xxd cat`.split(/\s+/),
);
/** One program from PATH or a `bin` directory, with plain words as arguments, so that it can name no script. */
const SIMPLE_COMMAND = /^(?:\/(?:usr|usr\/local|opt\/homebrew)\/bin\/)?(\w+)(?: +[\w=-]+)*$/;

/**
 * A `textconv` may be there to show a secret to its owner, and then its output must reach neither the index nor an
 * agent. No name tells that, so a command runs only if it is a known converter or the user has vouched for it.
 */
const mayShare = ({ config }: Repository, driver: string, command: string): boolean =>
  config.isOn(`diff.${driver}.awbsshare`, CONVERTERS.has(SIMPLE_COMMAND.exec(command.trim())?.[1] ?? ""));

const valueOf = (attribute: string | undefined): string | undefined =>
  attribute === "set" || attribute === "unset" || attribute === "" ? undefined : attribute;

function readingOf(repo: Repository, path: string, attributes: Record<string, string> = {}): Reading {
  const [driver, filter] = [valueOf(attributes.diff), valueOf(attributes.filter)];
  const format = formatOf(path);
  const command = driver && (!filter || filter === "lfs") && repo.config.get(`diff.${driver}.textconv`);
  const isSafe = command && mayShare(repo, driver, command);
  return {
    reader: format ? { name: format } : isSafe ? { name: sha256(command).slice(0, 16), command } : undefined,
    isWithheld: !!command && !isSafe,
    isFiltered: !!filter || attributes.ident === "set",
    encoding: valueOf(attributes["working-tree-encoding"]),
  };
}

/**
 * The paths that are not simply read as they are, by the attributes in `tree`. Any `.gitattributes` under
 * `directory` come first.
 */
export async function readingsOf(
  repo: Repository,
  tree: string,
  paths: readonly string[],
  directory?: string,
): Promise<Map<string, Reading>> {
  const known = await ruleFilesAbove(repo.objects, tree, ATTRIBUTES_FILE, paths);
  const names = ["diff", "filter", "ident", "working-tree-encoding"];
  const attributes = await attributesOf(repo, directory, paths, { known, names });
  const readings = paths.map((path) => [path, readingOf(repo, path, attributes.get(path))] as const);
  return new Map(readings.filter(([, reading]) => Object.values(reading).some(Boolean)));
}

/** A hash of what decides the readings from outside the tree. */
export const readingSettings = (repo: Repository): string =>
  hashJson([repo.config.matching(/^diff\..+\.(textconv|awbsshare)$/), attributeTexts(repo)]);
