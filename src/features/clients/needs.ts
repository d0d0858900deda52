// What a client's settings name outside its directory: scripts, files, variables and servers. The user's own settings
// get what they name. A project's settings open nothing, because an agent may have written them.
import { statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { existing } from "../../sandbox/existing.js";
import { hostOfUrl } from "../../sandbox/network/hosts.js";
import type { Openings } from "../../sandbox/profiles.js";
import { isInside, realPath } from "../../system/files.js";
import { isFilled, stringsIn, stringsUnder, tableOf, variablesIn } from "./settings.js";
import type { StandIn } from "./stand-in.js";

const SCRIPT = /\.(sh|bash|zsh|fish|py|rb|pl|[cm]?[jt]s)$/;
/** A word of a shell command, unless output is sent to it. */
const WORD = /(>\s*)?((?:"[^"]*"|'[^']*'|[^\s;|&()<>"'])+)/g;
const REFERENCE = /\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)/g;
const IMPORT = /(?:^|\s)@(\S+\.md)\b/g;
/** The sandbox sets these itself, or they lead to what it keeps closed. */
const SANDBOX_VARIABLES =
  /^(HOME|PATH|(OLD)?PWD|TMPDIR|SHLVL|_|(XDG|AWBS|DBUS|GIT|SSH)_\w+|(https?|all|no)_proxy)$/i;

/** What the settings name and were not given, each with the file that names it. */
export interface Unmet {
  paths: Map<string, string>;
  variables: Map<string, string>;
  servers: Map<string, string>;
  /** Messages and hints. */
  others: [string, string][];
}

export interface SettingOrigin {
  file: string;
  isUsers: boolean;
}

export class ClientNeeds {
  readonly unmet: Unmet = { paths: new Map(), variables: new Map(), servers: new Map(), others: [] };

  constructor(
    private readonly standIn: StandIn,
    private readonly openings: Openings,
    private readonly env: NodeJS.ProcessEnv,
    private readonly checkout: string,
  ) {}

  /** A settings file in the client's directory. */
  users(name: string): SettingOrigin {
    return { file: resolve(this.standIn.named, name), isUsers: true };
  }

  /** Each is a name, or a prefix and `*`. */
  variables(...names: string[]): void {
    this.openings.env.unshift(
      ...names.filter((name) => /^\w+\*?$/.test(name) && !SANDBOX_VARIABLES.test(name)),
    );
  }

  set(name: string, value: string): void {
    this.openings.env.push(`${name}=${value}`);
  }

  /** Addresses of the model, or of the service that renews the login. */
  endpoints(...addresses: unknown[]): void {
    this.openings.allowHost.push(
      ...addresses.filter(isFilled).flatMap((address) => hostOfUrl(address) ?? []),
    );
  }

  /** Files or directories that the client itself reads. A relative path starts at the client's directory. */
  files({ file }: SettingOrigin, ...paths: unknown[]): void {
    for (const typed of paths.filter(isFilled)) {
      const path = resolve(this.standIn.real, this.expand(typed));
      if (existing(path).length > 0 && !this.standIn.open(path)) this.unmet.paths.set(path, file);
    }
  }

  /** The text of a file that the user's settings name. */
  textOf(typed: string): string {
    return this.standIn.read(this.expand(typed)) ?? "";
  }

  /** The Markdown files that the user's instructions import with `@path`. */
  imports(name: string, seen = new Set<string>()): void {
    const origin = this.users(name);
    if (seen.size === seen.add(realPath(origin.file)).size) return;
    for (const [, typed] of (this.standIn.read(name) ?? "").matchAll(IMPORT)) {
      for (const from of [origin.file, realPath(origin.file)]) {
        const path = resolve(dirname(from), this.expand(typed!));
        this.files(origin, path);
        this.imports(path, seen);
      }
    }
  }

  /** Shell commands that the client runs, such as hooks. They get their scripts, and no other file. */
  commands(origin: SettingOrigin, commands: readonly string[]): void {
    for (const command of commands) {
      this.mention(origin, variablesIn(command));
      for (const path of this.pathsIn(wordsOf(command)))
        if (!(origin.isUsers && this.openScript(path))) this.unmet.paths.set(path, origin.file);
    }
  }

  /** The client's other MCP servers, by name. */
  servers(origin: SettingOrigin, servers: unknown): void {
    for (const server of Object.values(tableOf(servers)).map(tableOf)) {
      if (server.enabled === false) continue;
      const named = [
        ...stringsIn(server).flatMap(variablesIn),
        ...stringsUnder(server, /^(env_vars|bearer_token_env_var|env_http_headers)$/),
      ];
      if (origin.isUsers) this.variables(...named);
      else this.mention(origin, named);
      for (const address of stringsIn([server.url, server.httpUrl])) {
        const host = hostOfUrl(this.expand(address));
        if (host) this.unmet.servers.set(host, origin.file);
      }
      for (const path of this.pathsIn(stringsIn([server.command, server.args, server.cwd]))) {
        const isOwn = origin.isUsers && isInside(realPath(path), this.standIn.real) && this.openScript(path);
        if (!isOwn) this.unmet.paths.set(path, origin.file);
      }
    }
  }

  report(message: string, hint: string): void {
    this.unmet.others.push([message, hint]);
  }

  private mention({ file }: SettingOrigin, names: readonly string[]): void {
    for (const name of names)
      if (this.env[name] && !SANDBOX_VARIABLES.test(name)) this.unmet.variables.set(name, file);
  }

  /** A script in the client's directory or in a directory of hooks may use the files beside it. */
  private openScript(path: string): boolean {
    // An agent may have landed a link in the checkout.
    if (this.checkout !== this.standIn.userHome && isInside(path, this.checkout)) return false;
    const real = realPath(path);
    const stats = statSync(real);
    if (!stats.isFile() || !(stats.mode & 0o111 || SCRIPT.test(real))) return false;
    const own = this.standIn.real;
    if (isInside(real, own)) this.standIn.share(relative(own, real).split(sep)[0]!);
    else if (basename(dirname(real)).endsWith("hooks")) this.standIn.open(dirname(real));
    return this.standIn.open(path);
  }

  /** Clients run commands at the top of the project, so a relative path starts there. */
  private pathsIn(words: readonly string[]): string[] {
    return words
      .map((word) => this.expand(word.replace(/^[\w-]+=/, "")))
      .filter((word) => word.includes("/") || SCRIPT.test(word))
      .map((word) => (isAbsolute(word) ? resolve(word) : join(this.checkout, word)))
      .filter((path) => existing(path).length > 0);
  }

  private expand(word: string): string {
    const valueOf = (name: string): string | undefined =>
      name.endsWith("_PROJECT_DIR") ? this.checkout : this.env[name];
    return word
      .replace(/^~(?=\/|$)/, "$HOME")
      .replace(
        REFERENCE,
        (whole, braced?: string, fallback?: string, bare?: string) =>
          valueOf(braced ?? bare!) || (fallback === undefined ? whole : this.expand(fallback)),
      );
  }
}

/** A quoted word may be a command in turn, as after `sh -c`. */
function wordsOf(command: string): string[] {
  const atTop = command.replace(/\$\(git rev-parse --show-toplevel\)/g, "${AWBS_PROJECT_DIR}");
  return Array.from(atTop.matchAll(WORD)).flatMap(([, redirection, quoted]) => {
    const word = quoted!.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");
    return redirection ? [] : [word, ...(/\s/.test(word) ? wordsOf(word) : [])];
  });
}
