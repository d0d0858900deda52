// How many files lie below a tree. The answers are cached, so that dividing a large view into packs reads few trees.
import { join } from "node:path";
import type { Objects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { DIRECTORY } from "../git/tree.js";
import { readText, replaceFile } from "../system/files.js";

const MOST_KEPT = 20_000;
/** Reading fewer trees than this again costs less than writing the file. */
const WORTH_SAVING = 100;

export class TreeSizes {
  private readonly file: string;
  private readonly saved = new Map<string, number>();
  private readonly counted = new Map<string, number>();
  private readonly asked = new Map<string, number>();

  constructor(
    repo: Repository,
    private readonly objects: Objects,
  ) {
    this.file = join(repo.userDirectory("cache"), "tree-sizes");
    for (const [, oid, files] of (readText(this.file) ?? "").matchAll(/^(\w+) (\d+)\n/gm))
      this.saved.set(oid!, Number(files));
  }

  async filesIn(tree: string): Promise<number> {
    const files = await this.count(tree);
    this.asked.set(tree, files);
    return files;
  }

  save(): void {
    if (this.counted.size < WORTH_SAVING) return;
    const kept = [...new Map([...this.asked, ...this.saved])].slice(0, MOST_KEPT);
    replaceFile(this.file, kept.map(([oid, files]) => `${oid} ${files}\n`).join(""));
  }

  private async count(oid: string): Promise<number> {
    const known = this.saved.get(oid) ?? this.counted.get(oid);
    if (known !== undefined) return known;
    const entries = [...(await this.objects.tree(oid)).values()];
    const trees = entries.filter(({ mode }) => mode === DIRECTORY);
    const below = await Promise.all(trees.map((tree) => this.count(tree.oid)));
    const files = below.reduce((sum, each) => sum + each, entries.length - trees.length);
    this.counted.set(oid, files);
    return files;
  }
}
