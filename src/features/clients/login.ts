// Keeps the login in a sandbox and the user's own in step. A client saves a renewed login by rename, which a mount
// of the file would refuse, and its old refresh token may work only once.
import { watch, writeFileSync, type FSWatcher } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { AwbsError, hasCode, rethrowBug, toAwbsError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { printable } from "../../base/text.js";
import { lstat, makeDirectory, readUntrustedFile, remove, replaceFile } from "../../system/files.js";
import type { LoginFormat } from "./client.js";
import type { LoginStore } from "./login-store.js";
import { parseOrEmpty } from "./settings.js";

const MAX_LOGIN_BYTES = 1024 * 1024;
/** Watching misses changes on some file systems, and cannot see the Keychain. */
const POLL_MS = 1000;
/** Clients renew a token this long before it runs out. */
const RENEWAL_MARGIN_MS = 5 * 60 * 1000;
const TURN_MS = 10_000;
const TURN_POLL_MS = 50;

export class SharedLogin {
  private readonly path: string;
  /** The text on which both sides last agreed. */
  private agreed: string | undefined;
  private watchers: FSWatcher[] = [];
  private timer: NodeJS.Timeout | undefined;
  /** The file that says that this run's client is the one to renew. */
  private turn: string | undefined;

  /** The command can write `directory`, but cannot replace it. */
  constructor(
    private readonly format: LoginFormat,
    private readonly store: LoginStore,
    private readonly directory: string,
  ) {
    this.path = join(directory, format.file);
  }

  start(): void {
    this.exchange();
    this.timer = setInterval(this.tryExchange, POLL_MS).unref();
    for (const directory of [this.directory, this.store.directory ?? []].flat()) {
      try {
        const onChange = (_: string, name: string | null): unknown =>
          (name === this.format.file || this.store.name.endsWith(`/${name}`)) && this.tryExchange();
        this.watchers.push(watch(directory, { persistent: false }, onChange).on("error", rethrowBug));
      } catch (error) {
        rethrowBug(error);
      }
    }
  }

  /**
   * Clients that start together with a stale login would all spend the one refresh token. So the first goes ahead,
   * and the others wait a little for its renewal. `turns` is a directory that all runs share.
   */
  async awaitTurn(turns: string, env: NodeJS.ProcessEnv): Promise<void> {
    if (Object.keys(env).some((name) => env[name] && this.format.renewal?.unusedWith.test(name))) return;
    const turn = join(turns, sha256(this.store.name));
    for (const deadline = performance.now() + TURN_MS; this.isStale() && performance.now() < deadline;) {
      makeDirectory(turns, 0o700);
      if (Date.now() - (lstat(turn)?.mtimeMs ?? Infinity) > 2 * TURN_MS) remove(turn);
      try {
        writeFileSync(turn, "", { flag: "wx" });
        this.turn = turn;
        return this.exchange();
      } catch (error) {
        if (!hasCode(error, "EEXIST")) throw error;
      }
      await sleep(TURN_POLL_MS);
      this.exchange();
    }
  }

  /** Takes a last renewal back. It throws if the command left a login that is not taken. */
  finish(): void {
    this.exchange();
    const left = this.readInside();
    if (left === undefined || left === this.agreed) return;
    throw new AwbsError(
      "E_USAGE",
      `The command left a login that is not well formed, so ${printable(this.store.name)} is as it was.`,
      "If the client asks you to log in again, do that outside the sandbox.",
    );
  }

  stop(): void {
    clearInterval(this.timer);
    for (const watcher of this.watchers) watcher.close();
    this.endTurn();
  }

  /** A failure that lasts is reported by `finish`. */
  private readonly tryExchange = (): void => {
    try {
      this.exchange();
    } catch (error) {
      if (toAwbsError(error).code !== "E_IO") throw error;
    }
  };

  private exchange(): void {
    const [inside, outside] = [this.readInside(), this.store.read()];
    const renewed = inside === undefined || inside === this.agreed ? undefined : this.merge(inside, outside);
    if (renewed !== undefined && renewed !== outside) this.store.write(renewed);
    const current = renewed ?? outside;
    if (renewed === undefined && current === this.agreed) return;
    if (current === undefined) remove(this.path);
    else if (current !== inside) replaceFile(this.path, current, { mode: 0o600 });
    this.agreed = current;
    if (!this.isStale()) this.endTurn();
  }

  /** The user's login with the fields that changed inside. Undefined if the one inside is not to be taken. */
  private merge(insideText: string, outsideText: string | undefined): string | undefined {
    const { fields, isWellFormed } = this.format;
    const [inside, outside, agreed] = [insideText, outsideText, this.agreed].map((text) =>
      parseOrEmpty(text),
    );
    const hasLoggedOut = outsideText === undefined && this.agreed !== undefined;
    if (hasLoggedOut || !isWellFormed(inside!)) return undefined;
    const merged = { ...outside };
    for (const field of fields) {
      // If a field changed both inside and outside the sandbox, the outside wins, unless that login is no longer valid.
      const isFree = isDeepStrictEqual(outside![field], agreed![field]) || !isWellFormed(outside!);
      if (isFree && field in inside!) merged[field] = inside![field];
    }
    if (isDeepStrictEqual(merged, { ...outside })) return outsideText;
    return JSON.stringify(merged, null, /^[ \t]+/m.exec(insideText)?.[0]);
  }

  private readInside(): string | undefined {
    return readUntrustedFile(this.path, MAX_LOGIN_BYTES)?.toString();
  }

  private isStale(): boolean {
    return Number(this.format.renewal?.expiry(parseOrEmpty(this.agreed))) < Date.now() + RENEWAL_MARGIN_MS;
  }

  private endTurn(): void {
    if (this.turn) remove(this.turn);
    this.turn = undefined;
  }
}
