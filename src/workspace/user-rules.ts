import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ruleText } from "../base/encoding.js";
import type { Repository } from "../git/repository.js";
import { ifPresent } from "../system/files.js";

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
