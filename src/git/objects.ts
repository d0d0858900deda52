import { createHash, type Hash } from "node:crypto";
import { BoundedCache, getOrCreate } from "../base/collections.js";
import { AwbsError } from "../base/errors.js";
import { limitError, LIMITS } from "../base/limits.js";
import type { CatFile, ObjectType } from "./cat-file.js";
import { parseCommit, type Commit } from "./commit.js";
import { encodeSortedTree, parseTree, sortTree, type Tree } from "./tree.js";

export type ObjectFormat = "sha1" | "sha256";

export interface GitObject {
  type: ObjectType;
  data: Buffer;
}

export const objectHeader = (type: ObjectType, size: number): string => `${type} ${size}\0`;

export const objectId = (format: ObjectFormat, type: ObjectType, data: Buffer): string =>
  createHash(format).update(objectHeader(type, data.length)).update(data).digest("hex");

const damagedObject = (oid: string, problem: string): AwbsError =>
  new AwbsError(
    "E_CORRUPT",
    `Object ${oid} ${problem}.`,
    "Run `git fsck`, and restore the object from a clone or a backup.",
    { oid },
  );

/** Reads objects. Git serves whatever bytes lie under an id, so each is hashed here before it is used. */
export class Objects {
  readonly emptyTree: string;
  /** Trees being read, so that many paths through one directory share one read. */
  private readonly arriving = new Map<string, Promise<Tree>>();

  constructor(
    readonly format: ObjectFormat,
    protected readonly catFile: CatFile,
    protected readonly trees = new BoundedCache<Tree>(300_000, (tree) => tree.size + 4),
    protected readonly texts = new BoundedCache<string>(4_000_000, (text) => text.length + 200),
  ) {
    this.emptyTree = this.hash("tree", Buffer.alloc(0));
  }

  hash(type: ObjectType, data: Buffer): string {
    return objectId(this.format, type, data);
  }

  /** Passes an object of any size to `write`, and returns its size once its id has been confirmed. */
  async stream(oid: string, type: ObjectType, write: (chunk: Buffer, size: number) => void): Promise<number> {
    let digest: Hash | undefined;
    const info = await this.catFile.request(oid, ({ type: actual, size }) => {
      digest = createHash(this.format).update(objectHeader(actual, size));
      return (chunk) => {
        digest!.update(chunk);
        write(chunk, size);
      };
    });
    if (!info) throw damagedObject(oid, "is missing");
    if (digest!.digest("hex") !== oid) throw damagedObject(oid, "does not hash to its id");
    if (info.type !== type) throw damagedObject(oid, `is a ${info.type}, not a ${type}`);
    return info.size;
  }

  async read(oid: string, type: ObjectType): Promise<Buffer> {
    const parts: Buffer[] = [];
    const size = await this.stream(
      oid,
      type,
      (chunk, total) => total <= LIMITS.recordBytes && parts.push(chunk),
    );
    if (size > LIMITS.recordBytes)
      throw limitError(`The size in bytes of ${type} ${oid}`, LIMITS.recordBytes);
    return parts.length === 1 ? parts[0]! : Buffer.concat(parts);
  }

  /** An absent tree reads as empty. */
  async tree(oid: string | undefined): Promise<Tree> {
    if (oid === undefined || oid === this.emptyTree) return new Map();
    return this.trees.get(oid) ?? getOrCreate(this.arriving, oid, () => this.loadTree(oid));
  }

  private async loadTree(oid: string): Promise<Tree> {
    try {
      const tree = parseTree(oid, await this.read(oid, "tree"));
      this.trees.set(oid, tree);
      return tree;
    } finally {
      this.arriving.delete(oid);
    }
  }

  async text(oid: string, type: "blob" | "commit"): Promise<string> {
    let text = this.texts.get(type + oid);
    if (text === undefined) this.texts.set(type + oid, (text = (await this.read(oid, type)).toString()));
    return text;
  }

  async commit(oid: string): Promise<Commit> {
    return parseCommit(oid, await this.text(oid, "commit"));
  }

  async treeOf(commit: string): Promise<string> {
    return (await this.commit(commit)).tree;
  }

  /** The size of a stored object, or undefined when it is missing. Its content is not checked. */
  async sizeOf(oid: string): Promise<number | undefined> {
    return (await this.catFile.request(oid))?.size;
  }

  /** A place for new objects, which reads through to these. It can also read the trees and commits of `offered`. */
  batch(offered?: ObjectBatch): ObjectBatch {
    return new ObjectBatch(this.format, this.catFile, this.trees, this.texts, this, offered);
  }

  /** A reader that remembers nothing from before, for checks of what is on disk now. */
  uncached(): Objects {
    return new Objects(this.format, this.catFile);
  }
}

function encodeTexts(first: string, second: string): Buffer {
  const data = Buffer.allocUnsafe(Buffer.byteLength(first) + Buffer.byteLength(second));
  data.write(second, data.write(first));
  return data;
}

/** New objects, held in memory until `storeObjects` writes them together. */
export class ObjectBatch extends Objects {
  readonly staged = new Map<string, GitObject>();

  constructor(
    format: ObjectFormat,
    catFile: CatFile,
    trees: BoundedCache<Tree>,
    texts: BoundedCache<string>,
    private readonly below: Objects,
    private readonly offered: ObjectBatch | undefined,
  ) {
    super(format, catFile, trees, texts);
  }

  override async stream(
    oid: string,
    type: ObjectType,
    write: (chunk: Buffer, size: number) => void,
  ): Promise<number> {
    const object = this.staged.get(oid) ?? (type === "blob" ? undefined : this.offered?.staged.get(oid));
    if (object?.type !== type) return this.below.stream(oid, type, write);
    write(object.data, object.data.length);
    return object.data.length;
  }

  /** `rest` continues a text. The parts are encoded one by one, so that a long text is not copied to join them. */
  add(type: ObjectType, content: Buffer | string, rest = ""): string {
    const data = typeof content === "string" ? encodeTexts(content, rest) : content;
    if (data.length > LIMITS.recordBytes)
      throw limitError(`The size in bytes of a new ${type}`, LIMITS.recordBytes);
    const oid = this.hash(type, data);
    this.staged.set(oid, { type, data });
    if (typeof content === "string") this.texts.set(type + oid, content + rest);
    return oid;
  }

  addTree(entries: Tree): string {
    const tree = sortTree(entries);
    const oid = this.add("tree", encodeSortedTree(tree));
    this.trees.set(oid, tree);
    return oid;
  }

  absorb(other: ObjectBatch): void {
    for (const [oid, object] of other.staged) this.staged.set(oid, object);
  }
}
