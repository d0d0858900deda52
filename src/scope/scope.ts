import { directoriesOf, isReserved, parentOf, type NameRules } from "../base/paths.js";
import type { Policy, ScopeRules } from "../format/types.js";
import { Patterns } from "./patterns.js";

/** "none" is outside the view. "hidden" is also absent, and no map can reach it. */
type Access = "write" | "read" | "hidden" | "none";

/** In a contract the top of the repository is written ".". */
export const fromContractPath = (path: string): string => (path === "." ? "" : path);
export const toContractPath = (path: string): string => path || ".";

/** What a view may do with each path. */
export class Scope {
  private readonly literal = new Map<string, "read" | "write">();
  private readonly aboveLiterals: Set<string>;
  private readonly readGlob: Patterns;
  private readonly writeGlob: Patterns;
  private readonly hidden: Patterns[];
  private readonly barred: Patterns[];

  /** With `policy`, what it protects today is read-only, whatever the contract said when it was signed. */
  constructor(
    readonly rules: ScopeRules,
    policy?: Pick<Policy, "readOnly" | "hidden">,
    private readonly names?: NameRules,
  ) {
    for (const path of rules.write) this.literal.set(fromContractPath(path), "write");
    for (const path of rules.read) this.literal.set(fromContractPath(path), "read");
    this.aboveLiterals = directoriesOf(this.literal.keys());
    this.readGlob = new Patterns(rules.readGlob);
    this.writeGlob = new Patterns(rules.writeGlob);
    // Kept apart, so that a negation in one list cannot reveal what the other hides.
    this.hidden = [new Patterns(rules.hide), new Patterns(rules.policyHidden ?? [])];
    this.barred = policy ? [new Patterns(policy.readOnly), new Patterns(policy.hidden)] : [];
  }

  access(path: string): Access {
    if (isReserved(path, this.names) || this.hides(path)) return "hidden";
    if (this.barred.some((patterns) => patterns.matches(path))) return "read";
    return this.selection(path);
  }

  /** Whether the workspace holds the file at `path`. */
  shows(path: string): boolean {
    return this.selection(path) !== "none" && !isReserved(path, this.names) && !this.hides(path);
  }

  canWrite(path: string): boolean {
    return this.access(path) === "write";
  }

  /** Whether the workspace can hold anything below `directory`. */
  reaches(directory: string): boolean {
    if (this.hides(directory, true)) return false;
    const hasGlobs = !this.readGlob.isEmpty || !this.writeGlob.isEmpty;
    return hasGlobs || this.aboveLiterals.has(directory) || this.deepestLiteral(directory) !== undefined;
  }

  /** Whether new files directly in `directory` are meant to be written. */
  canWriteIn(directory: string): boolean {
    return (
      (this.deepestLiteral(directory) ?? (this.writeGlob.matches(directory, true) && "write")) === "write"
    );
  }

  get writePaths(): string[] {
    return [...this.literal].filter(([, access]) => access === "write").map(([path]) => path);
  }

  hides(path: string, isDirectory = false): boolean {
    return this.hidden.some((patterns) => patterns.matches(path, isDirectory));
  }

  private selection(path: string): "read" | "write" | "none" {
    const literal = this.deepestLiteral(path);
    if (literal) return literal;
    if (this.readGlob.matches(path)) return "read";
    return this.writeGlob.matches(path) ? "write" : "none";
  }

  private deepestLiteral(path: string): "read" | "write" | undefined {
    for (let at = path; ; at = parentOf(at)) {
      const access = this.literal.get(at);
      if (access || at === "") return access;
    }
  }
}
