// Which new files `git add -A` would pass over in a full checkout that held the workspace's edits.
import { getOrCreate } from "../base/collections.js";
import { ruleText } from "../base/encoding.js";
import { LIMITS } from "../base/limits.js";
import { ancestorsOf, childOf, directoriesOf, onDisk, parentOf } from "../base/paths.js";
import type { Repository } from "../git/repository.js";
import { isRegular } from "../git/tree.js";
import { entryAt } from "../git/tree-walk.js";
import { userRules } from "../git/user-rules.js";
import { Patterns, rebasePattern, ruleLines } from "../scope/patterns.js";
import type { Scope } from "../scope/scope.js";
import { ifInReach, lstat, readUntrustedFile } from "../system/files.js";
import { IGNORE_FILE } from "./projection.js";
import type { Upper } from "./upper.js";

export class IgnoreRules {
  private readonly byDirectory = new Map<string, Promise<Patterns>>();
  private readonly overridden = new Map<Patterns, Map<string, Patterns>>();
  private readonly writePaths: Set<string>;
  private readonly aboveWritePaths: Set<string>;
  private readonly ignoreCase: boolean;

  constructor(
    private readonly repo: Repository,
    private readonly root: string,
    private readonly baseTree: string,
    private readonly scope: Scope,
    private readonly upper?: Pick<Upper, "isUntouched">,
  ) {
    this.writePaths = new Set(scope.writePaths);
    this.aboveWritePaths = directoriesOf(this.writePaths);
    this.ignoreCase = repo.config.isOn("core.ignorecase");
  }

  async ignores(path: string, isDirectory: boolean): Promise<boolean> {
    let patterns = await this.inForceIn(parentOf(path));
    if (!patterns.matches(path, isDirectory) || (isDirectory && this.aboveWritePaths.has(path))) return false;
    for (const named of [path, ...ancestorsOf(path)]) {
      if (this.writePaths.has(named)) patterns = this.withoutRulesAgainst(patterns, named);
    }
    return patterns.matches(path, isDirectory);
  }

  /** Naming a path in `--write` lifts the rules that ignore that path. The others still hold inside it. */
  private withoutRulesAgainst(patterns: Patterns, writePath: string): Patterns {
    return getOrCreate(
      getOrCreate(this.overridden, patterns, () => new Map<string, Patterns>()),
      writePath,
      () => {
        const cause = patterns.cause(writePath, lstat(onDisk(this.root, writePath))?.isDirectory() ?? false);
        const rest = patterns.lines.filter((line) => line !== cause);
        return rest.length < patterns.lines.length
          ? this.withoutRulesAgainst(new Patterns(rest, this.ignoreCase), writePath)
          : patterns;
      },
    );
  }

  private inForceIn(directory: string): Promise<Patterns> {
    return getOrCreate(this.byDirectory, directory, async () => {
      const above = directory === "" ? this.outsideTheTree() : await this.inForceIn(parentOf(directory));
      const own = ruleLines(await this.readRules(childOf(directory, IGNORE_FILE))).map((line) =>
        rebasePattern(directory, line),
      );
      return own.length === 0 ? above : new Patterns([...above.lines, ...own], this.ignoreCase);
    });
  }

  private outsideTheTree(): Patterns {
    const { user, clone } = userRules(this.repo, "ignore");
    return new Patterns(ruleLines(`${user}\n${clone}`), this.ignoreCase);
  }

  /** A tracked file that the view may not write counts as it stands in the base, whatever is on disk. */
  private async readRules(path: string): Promise<string> {
    const tracked =
      this.scope.canWrite(path) && !this.upper?.isUntouched(path)
        ? undefined
        : await entryAt(this.repo.objects, this.baseTree, path);
    const bytes = isRegular(tracked)
      ? await this.repo.objects.read(tracked!.oid, "blob")
      : ifInReach(
          () => readUntrustedFile(onDisk(this.root, path), LIMITS.recordBytes),
          () => undefined,
        );
    return bytes ? ruleText(bytes) : "";
  }
}
