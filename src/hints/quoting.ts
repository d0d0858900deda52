// Template tags that put facts into a command so that a POSIX shell reads them back unchanged.
import { asFlags, type Flags } from "../base/flags.js";
import { printable, shellWord } from "../base/text.js";

/** A string or a number is one word, a list is one word for each item, and an object is flags. */
type Argument = string | number | readonly string[] | Flags;
type Tag = (template: TemplateStringsArray, ...values: Argument[]) => string;

function quote(value: Argument): string {
  if (typeof value !== "object") return shellWord(String(value));
  return Array.isArray(value) ? value.map(shellWord).join(" ") : asFlags(value as Flags);
}

const shell: Tag = (template, ...values) =>
  values
    .map(quote)
    .reduce((line, words, at) => (words ? line + words : line.trimEnd()) + template[at + 1], template[0]!);

const inBackticks = (line: string): string => `\`${printable(line)}\``;

/** A command of git-awbs that stands alone. */
export const commandLine: Tag = (...parts) => `git awbs ${shell(...parts)}`;

/** A command of git-awbs inside a sentence. */
export const awbs: Tag = (...parts) => inBackticks(commandLine(...parts));

/** A command of Git inside a sentence. */
export const git: Tag = (...parts) => inBackticks(`git ${shell(...parts)}`);

/** Any other words for the shell inside a sentence. */
export const code: Tag = (...parts) => inBackticks(shell(...parts));

/** A `commandLine` whose paths are relative to `directory`, wherever it is run. */
export const commandLineIn =
  (directory: string): Tag =>
  (...parts) =>
    `git -C ${quote(directory)} awbs ${shell(...parts)}`;

/** Like `awbs`, for a command whose paths start at the top of the repository. `top` is needed where the user is below it. */
export const awbsAtTop = (top: string | undefined): Tag =>
  top === undefined ? awbs : (...parts) => inBackticks(commandLineIn(top)(...parts));
