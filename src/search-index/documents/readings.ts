// How each file is to be read: as it is, as a document of a known format, or through Git's `textconv`.
import { hashJson, sha256 } from "../../base/hash.js";
import { ATTRIBUTES_FILE, attributesOf, ruleFilesAbove } from "../../git/convert.js";
import type { Repository } from "../../git/repository.js";
import { attributeTexts } from "../../workspace/user-rules.js";
import { formatOf, type Format } from "./converted.js";

/** The same name and blob always give the same text. */
export type Reader = { name: Format; command?: undefined } | { name: string; command: string };

export interface Reading {
  reader: Reader | undefined;
  /** Whether a checkout holds other text than the blob does. */
  isFiltered: boolean;
  /** The file's `working-tree-encoding`. Its blob is UTF-8. */
  encoding: string | undefined;
}

/** Such a command is there to show a secret to its owner. Its output must reach neither the index nor an agent. */
const DECRYPTS = /crypt|vault|secret|\b(?:gpg2?|sops|r?age|openssl|kms)\b/i;

const valueOf = (attribute: string | undefined): string | undefined =>
  attribute === "set" || attribute === "unset" || attribute === "" ? undefined : attribute;

function readingOf({ config }: Repository, path: string, attributes: Record<string, string> = {}): Reading {
  const [driver, filter] = [valueOf(attributes.diff), valueOf(attributes.filter)];
  const format = formatOf(path);
  const command = driver && config.get(`diff.${driver}.textconv`);
  const isSafe = command && !DECRYPTS.test(`${driver} ${command}`) && (!filter || filter === "lfs");
  return {
    reader: format ? { name: format } : isSafe ? { name: sha256(command).slice(0, 16), command } : undefined,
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
  return new Map(readings.filter(([, { reader, isFiltered, encoding }]) => reader || isFiltered || encoding));
}

/** A hash of what decides the readings from outside the tree. */
export const readingSettings = (repo: Repository): string =>
  hashJson([repo.config.matching(/^diff\..+\.textconv$/), attributeTexts(repo)]);
