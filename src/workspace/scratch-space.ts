// Where ignored files can be made, going by the ignore rules of a tree and of the user.
import { getOrCreate } from "../base/collections.js";
import { ruleText } from "../base/encoding.js";
import { ancestorsOf, childOf } from "../base/paths.js";
import type { Repository } from "../git/repository.js";
import { asDirectory, GITLINK, isRegular } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import { userRules } from "../git/user-rules.js";
import { rebasePattern, ruleLines } from "../scope/patterns.js";
import { IGNORE_FILE } from "./projection.js";

/** False only if none of the gitignore `patterns` can match `directory`, anything below it or a directory above it. */
export function mayMatchBelow(patterns: readonly string[], directory: string): boolean {
  const names = directory.toLowerCase().split("/");
  return patterns.some((pattern) => {
    if (pattern.startsWith("!")) return false;
    const body = pattern.trimEnd().replace(/\/$/, "").toLowerCase();
    if (!body.includes("/")) return true;
    for (const [at, part] of body.replace(/^\//, "").split("/").entries()) {
      if (at >= names.length || /[*?[\\]/.test(part)) return true;
      if (part !== names[at]) return false;
    }
    return true;
  });
}

export class ScratchSpace {
  private readonly outsideTheTree: string[];
  private readonly rules = new Map<string, Promise<string[]>>();

  constructor(
    private readonly repo: Repository,
    private readonly tree: string,
  ) {
    const { user, clone } = userRules(repo, "ignore");
    this.outsideTheTree = ruleLines(`${user}\n${clone}`);
  }

  /** Whether a rule may ignore a path below `directory`. */
  async mayLieIn(directory: string): Promise<boolean> {
    if (mayMatchBelow(this.outsideTheTree, directory)) return true;
    for (const above of ["", ...ancestorsOf(directory)])
      if (mayMatchBelow(await getOrCreate(this.rules, above, () => this.rulesIn(above)), directory))
        return true;
    return this.holdsRules(asDirectory(await entryAt(this.repo.objects, this.tree, directory)));
  }

  private async rulesIn(directory: string): Promise<string[]> {
    const { objects } = this.repo;
    const file = await entryAt(objects, this.tree, childOf(directory, IGNORE_FILE));
    const lines = isRegular(file) ? ruleLines(ruleText(await objects.read(file!.oid, "blob"))) : [];
    return lines.map((line) => rebasePattern(directory, line));
  }

  /** A submodule has rules of its own. */
  private async holdsRules(oid: string | undefined): Promise<boolean> {
    const tree = await this.repo.objects.tree(oid);
    if (tree.has(IGNORE_FILE)) return true;
    for (const entry of tree.values())
      if (entry.mode === GITLINK || (asDirectory(entry) && (await this.holdsRules(entry.oid)))) return true;
    return false;
  }
}
