import { chunks } from "../base/collections.js";
import { shellWord } from "../base/text.js";
import type { Sharing } from "../system/sharing.js";
import type { Git } from "./run.js";

/** The settings that name a file which we open ourselves. */
const PATH_SETTINGS = /^core\.(excludesfile|attributesfile)$/;

export const FILTER_SETTINGS = /^filter\./;

/** What decides how a file differs from its object. */
const CONVERSION_SETTINGS = /^(filter\.|core\.(autocrlf|eol|filemode|symlinks)$)/;

const INTEGER = /^\s*([-+]?)(0x[0-9a-f]+|0[0-7]*|[1-9]\d*)([kmg]?)$/i;

/** `origin` is such as "file:.git/config". */
type Setting = [name: string, value: string, origin: string];

async function settings(git: Git, ...question: string[]): Promise<Setting[]> {
  const { stdout } = await git.run(["config", "-z", "--show-origin", ...question], {
    plain: true,
    allow: [1],
  });
  return Array.from(chunks(stdout.toString().split("\0").slice(0, -1), 2), ([origin = "", item = ""]) => {
    const split = item.indexOf("\n");
    return split < 0 ? [item, "true", origin] : [item.slice(0, split), item.slice(split + 1), origin];
  });
}

/** Git's configuration as it stood when it was read. Section and variable names are in lower case. */
export class GitConfig {
  /** Where the settings come from, as Git names it. */
  readonly origins: ReadonlySet<string>;
  private readonly values: Map<string, string>;

  private constructor(all: readonly Setting[]) {
    this.origins = new Set(all.map(([, , origin]) => origin));
    this.values = new Map(all.map(([name, value]) => [name, value]));
  }

  static async read(git: Git): Promise<GitConfig> {
    const all = await settings(git, "--list");
    // Only Git knows all that a path may start with, such as `~user/`, `%(prefix)/` and `:(optional)`.
    if (!all.some(([name, value]) => PATH_SETTINGS.test(name) && /^\W/.test(value) && value[0] !== "/"))
      return new GitConfig(all);
    const paths = await settings(git, "--type=path", "--get-regexp", PATH_SETTINGS.source);
    return new GitConfig([...all.filter(([name]) => !PATH_SETTINGS.test(name)), ...paths]);
  }

  /** Takes the conversions as they are set now. git-crypt, for one, adds and removes its filter while a database is open. */
  async rereadConversions(git: Git): Promise<void> {
    const current = await settings(git, "--get-regexp", CONVERSION_SETTINGS.source);
    for (const [name] of this.matching(CONVERSION_SETTINGS)) this.values.delete(name);
    for (const [name, value] of current) this.values.set(name, value);
  }

  get(name: string): string | undefined {
    return this.values.get(name);
  }

  isOn(name: string, fallback = false): boolean {
    const value = this.values.get(name);
    return value === undefined ? fallback : !/^(false|no|off|)$/i.test(value) && this.integer(name) !== 0;
  }

  /** As Git reads one: decimal, octal or hexadecimal, with k, m or g. Undefined for anything else. */
  integer(name: string): number | undefined {
    const [, sign, digits, unit] = INTEGER.exec(this.values.get(name) ?? "") ?? [];
    if (digits === undefined) return undefined;
    const size = Number(digits.replace(/^0(?=\d)/, "0o")) * 1024 ** " kmg".indexOf(unit!.toLowerCase());
    return sign === "-" ? 0 - size : size;
  }

  /** What `core.sharedRepository` asks for; undefined when it leaves permissions to the umask. */
  get sharing(): Sharing | undefined {
    const name = "core.sharedrepository";
    const value = this.values.get(name) ?? "umask";
    const octal = /^[0-7]+$/.test(value) ? Number.parseInt(value, 8) : undefined;
    if (octal !== undefined && octal > 2) return { bits: octal & 0o666, exact: true };
    if (octal === 2 || /^(all|world|everybody)$/.test(value)) return { bits: 0o664, exact: false };
    return value !== "umask" && this.isOn(name) ? { bits: 0o660, exact: false } : undefined;
  }

  matching(names: RegExp): [name: string, value: string][] {
    return [...this.values].filter(([name]) => names.test(name));
  }

  filterCommands(): [name: string, command: string][] {
    return this.matching(/^filter\..+\.(clean|smudge|process)$/).filter(([, command]) => command !== "");
  }

  /** The names of the filters that are set up. */
  filterDrivers(): string[] {
    return [...new Set(this.filterCommands().map(([name]) => name.replace(/^filter\.|\.\w+$/g, "")))];
  }
}

/** `text` as one word in the filter setting `name`. Git expands `%` in all but a `process`. */
export const filterWord = (name: string, text: string): string =>
  name.endsWith(".process") ? shellWord(text) : shellWord(text).replaceAll("%", "%%");

/** The text of a config file that holds `settings`. */
export function configFile(settings: readonly (readonly [name: string, value: string])[]): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = settings.map(([name, value]) => {
    const [first, last] = [name.indexOf("."), name.lastIndexOf(".")];
    const subsection = first === last ? "" : ` ${quoted(name.slice(first + 1, last))}`;
    return `[${name.slice(0, first)}${subsection}]\n\t${name.slice(last + 1)} = ${quoted(value)}\n`;
  });
  return lines.join("");
}
