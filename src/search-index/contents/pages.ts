// Named runs of bytes in LMDB, cut into pages so that a read costs only the part that it wants.
import type { Environment } from "../environment.js";

/** What fits one page of LMDB's file beside its header. */
const PAGE_BYTES = 4064;

const pageKey = (name: string, page: number): string => `${name} ${page}`;

export class Pages {
  constructor(private readonly db: Environment) {}

  /** The bytes from `start` to `end`, copied to a place where any typed array can start. */
  slice(name: string, start: number, end: number): Buffer {
    const bytes = Buffer.allocUnsafe(end - start);
    for (let at = start; at < end;) {
      const [page, offset] = [Math.floor(at / PAGE_BYTES), at % PAGE_BYTES];
      const length = Math.min(PAGE_BYTES - offset, end - at);
      bytes.set(this.db.getBinaryFast(pageKey(name, page))!.subarray(offset, offset + length), at - start);
      at += length;
    }
    return bytes;
  }

  numbers(name: string, start: number, end: number): Uint32Array {
    const { buffer, byteOffset } = this.slice(name, 4 * start, 4 * end);
    return new Uint32Array(buffer, byteOffset, end - start);
  }

  put(name: string, { buffer, byteOffset, byteLength }: ArrayBufferView): void {
    const bytes = Buffer.from(buffer, byteOffset, byteLength);
    for (let at = 0; at < bytes.length; at += PAGE_BYTES)
      this.db.putSync(pageKey(name, at / PAGE_BYTES), bytes.subarray(at, at + PAGE_BYTES));
  }

  /** A small value, stored whole. */
  value<T>(name: string): T | undefined {
    const bytes = this.db.getBinary(name);
    return bytes && (JSON.parse(bytes.toString()) as T);
  }

  putValue(name: string, value: unknown): void {
    this.db.putSync(name, JSON.stringify(value));
  }

  removeAll(prefix: string): void {
    const keys = Array.from(this.db.getKeys({ start: prefix, end: `${prefix}\x7f` }));
    for (const key of keys) this.db.removeSync(key);
  }
}
