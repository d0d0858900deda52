import { shellWord } from "../base/text.js";
import type { Git } from "./run.js";

/** Git's configuration as it stood when it was read. Section and variable names are in lower case. */
export class GitConfig {
  private constructor(private readonly values: ReadonlyMap<string, string>) {}

  static async read(git: Git): Promise<GitConfig> {
    const { stdout } = await git.run(["config", "--list", "-z"], { plain: true });
    const pairs = stdout
      .toString()
      .split("\0")
      .slice(0, -1)
      .map((item): [string, string] => {
        const split = item.indexOf("\n");
        return split < 0 ? [item, "true"] : [item.slice(0, split), item.slice(split + 1)];
      });
    return new GitConfig(new Map(pairs));
  }

  get(name: string): string | undefined {
    return this.values.get(name);
  }

  isOn(name: string, fallback = false): boolean {
    const value = this.values.get(name);
    return value === undefined ? fallback : !/^(false|no|off|0|)$/i.test(value);
  }

  matching(names: RegExp): [name: string, value: string][] {
    return [...this.values].filter(([name]) => names.test(name));
  }

  filterCommands(): [name: string, command: string][] {
    return this.matching(/^filter\..+\.(clean|smudge|process)$/).filter(([, command]) => command !== "");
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
