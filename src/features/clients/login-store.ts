// Where the user's login is kept outside the sandbox.
import { spawnSync } from "node:child_process";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { ioError } from "../../base/errors.js";
import { makeDirectory, readText, realPath, replaceFile } from "../../system/files.js";
import type { LoginFormat } from "./client.js";
import type { StandIn } from "./stand-in.js";

export interface LoginStore {
  name: string;
  /** The directory whose changes are worth a look, if there is one. */
  directory?: string;
  read(): string | undefined;
  write(text: string): void;
}

export function loginStore({ file, keychainItem }: LoginFormat, { real, movedTo }: StandIn): LoginStore {
  const keychain = process.platform === "darwin" && keychainItem && keychainStore(keychainItem(movedTo));
  return keychain && keychain.read() !== undefined ? keychain : fileStore(realPath(join(real, file)));
}

const fileStore = (path: string): LoginStore => ({
  name: path,
  directory: dirname(path),
  read: () => readText(path),
  write(text) {
    makeDirectory(dirname(path), 0o700);
    replaceFile(path, text, { mode: 0o600, durable: true });
  },
});

/** The exit status of `security` for an item that is not there. */
const NO_ITEM = 44;
/** `security -i` takes no longer line. */
const MAX_COMMAND_LENGTH = 4000;

/**
 * The sandbox denies the Keychain, and Claude Code then uses its file. This has not been tested on macOS. It goes
 * through `security`, as Claude Code does, because the item admits that program without asking the user.
 */
function keychainStore(service: string): LoginStore {
  const item = ["-a", userInfo().username, "-s", service];
  const security = (args: string[], input = "") =>
    spawnSync("/usr/bin/security", args, { input, encoding: "utf8", timeout: 10_000 });
  let last: string | undefined;
  return {
    name: `the Keychain item "${service}"`,
    read() {
      const { status, stdout } = security(["find-generic-password", ...item, "-w"]);
      // A Keychain that has locked meanwhile is no logout.
      if (status === 0 || status === NO_ITEM) last = stdout.trim() || undefined;
      return last;
    },
    write(text) {
      const line = JSON.stringify(JSON.parse(text));
      const words = ["add-generic-password", "-U", ...item, "-X", Buffer.from(line).toString("hex")];
      // Other users can see a command line, so the login goes on standard input where it fits.
      const command = `${words.map((word) => `"${word}"`).join(" ")}\n`;
      const { status, stderr } =
        command.length > MAX_COMMAND_LENGTH ? security(words) : security(["-i"], command);
      if (status !== 0) throw ioError(`The Keychain refused the login: ${stderr}`);
    },
  };
}
