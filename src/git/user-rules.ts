import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { ruleText } from "../base/encoding.js";
import type { Repository } from "./repository.js";
import { ifPresent, realPath, upFrom } from "../system/files.js";
import { findProgram } from "../system/programs.js";

const SOURCES = {
  ignore: { setting: "core.excludesfile", local: "exclude" },
  attributes: { setting: "core.attributesfile", local: "attributes" },
} as const;

/** The ignore or attribute rules that are in no tree: the user's own, then the clone's. */
export function userRules(repo: Repository, kind: keyof typeof SOURCES): { user: string; clone: string } {
  const home = repo.env.HOME ?? homedir();
  const configured = repo.config.get(SOURCES[kind].setting);
  const userFile = configured ?? join(repo.env.XDG_CONFIG_HOME || join(home, ".config"), "git", kind);
  const read = (path: string): string => ruleText(ifPresent(() => readFileSync(path)) ?? Buffer.alloc(0));
  return {
    user: userFile === "" ? "" : read(resolve(repo.top, userFile)),
    clone: read(join(repo.commonDir, "info", SOURCES[kind].local)),
  };
}

/** Every text outside the tree that may give a file attributes. It serves to notice a change, so it may hold too much. */
export const attributeTexts = (repo: Repository): string[] => [
  ...Object.values(userRules(repo, "attributes")),
  ...systemAttributes(repo),
];

/**
 * Git reads `etc/gitattributes` under the prefix that it was installed in, or under the root. Git 2.39 cannot name
 * that file, and asking a later one would cost every view a process, so each directory above the program counts.
 */
function systemAttributes({ env }: Repository): string[] {
  const git = realPath(findProgram(env, "git") ?? "/git");
  const texts = upFrom(dirname(git)).flatMap((prefix) => {
    try {
      return ruleText(readFileSync(join(prefix, "etc", "gitattributes")));
    } catch {
      // Git, too, goes on without a file that it cannot read.
      return [];
    }
  });
  return texts.length === 0 ? [] : [...texts, env.GIT_ATTR_NOSYSTEM ?? ""];
}
