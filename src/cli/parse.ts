import yargs, { type Argv, type Options } from "yargs";
import { packageVersion } from "../system/package.js";
import type { Command } from "./command.js";
import { COMMANDS, GROUPS, OVERVIEW, SECTIONS } from "./commands/index.js";
import { readArguments, syntaxOf, usageError, usageOf, type Parameter } from "./syntax.js";

export type Request = { text: string } | ({ command: Command } & ReturnType<typeof readArguments>);

/** Words are taken as they are typed: nothing becomes a number, an object or a negation. */
const LITERAL = {
  "boolean-negation": false,
  "camel-case-expansion": false,
  "dot-notation": false,
  "greedy-arrays": false,
  "nargs-eats-options": true,
  "parse-numbers": false,
  "parse-positional-numbers": false,
  "populate--": true,
};

const BY_NAME = new Map(
  COMMANDS.flatMap((command) =>
    [command.name, command.otherName ?? command.name].map((name) => [name, command] as const),
  ),
);

/** The words that may follow `name`, which is a group or "" for the top. */
function wordsAfter(name: string): string[] {
  const prefix = name && `${name} `;
  return [
    ...new Set(
      [...BY_NAME.keys()]
        .filter((full) => full.startsWith(prefix))
        .map((full) => full.slice(prefix.length).split(" ")[0]!),
    ),
  ];
}

/** Takes the words that name a command, or a group of them, off the front. Only that one is then set up. */
function splitName(args: readonly string[]): { name: string; rest: string[] } {
  const rest = [...args];
  let name = "";
  while (!BY_NAME.has(name)) {
    const at = rest.findIndex((word) => word !== "--json");
    if (!wordsAfter(name).includes(rest[at]!)) break;
    name = `${name} ${rest.splice(at, 1)[0]}`.trim();
  }
  return { name, rest };
}

function optionFor({ type, description, letter, enum: choices }: Parameter): Options {
  const repeats = type === "array" || type === "object";
  const common = {
    describe: `${description ?? ""}${repeats ? " (repeatable)" : ""}`,
    ...(letter && { alias: letter }),
    ...(choices && { choices }),
  };
  if (type === "boolean") return { ...common, type, nargs: 0 };
  // A number is read later, and the help should not call it a string.
  return { ...common, ...(type !== "integer" && { type: "string" }), nargs: 1 };
}

function parserFor(name: string): Argv {
  const parser = yargs()
    .scriptName(`git awbs ${name}`.trim())
    .parserConfiguration(LITERAL)
    .locale("en")
    .wrap(Math.min(110, process.stdout.columns || 110))
    .exitProcess(false)
    // The help of yargs would also answer to the word "help", which may be a path or a search term.
    .help(false)
    .version(false)
    .strictOptions()
    .fail((message) => {
      throw usageError(message.replace(/\s*\n\s*/g, " ").replace(/([^.?])$/, "$1."), name);
    });
  const command = BY_NAME.get(name);
  if (command) describeCommand(parser, name, command);
  else describeGroup(parser, name);
  return parser
    .option("json", { type: "boolean", nargs: 0, describe: "Print one JSON object" })
    .option("help", { type: "boolean", nargs: 0, alias: "h", describe: "Show this help" });
}

function describeCommand(parser: Argv, name: string, command: Command): void {
  const { flags, positionals } = syntaxOf(command);
  const described = positionals.map(({ label, description }) => `${label}: ${description}`).join("\n");
  parser.usage(
    [usageOf(command, name), `${command.summary}.`, command.details, described].filter(Boolean).join("\n\n"),
  );
  for (const flag of flags) parser.option(flag.label.slice(2), optionFor(flag));
  parser.epilogue(
    ["Examples:", ...command.examples.map(([words, effect]) => `  # ${effect}\n  git awbs ${words}`)].join(
      "\n",
    ),
  );
}

function describeGroup(parser: Argv, name: string): void {
  parser.usage("$0 COMMAND");
  for (const word of wordsAfter(name)) parser.command(word, summaryOf(`${name} ${word}`.trim()));
  if (name === "") parser.option("version", { type: "boolean", describe: "Show the version" });
}

const summaryOf = (name: string): string => BY_NAME.get(name)?.summary ?? GROUPS[name] ?? "";

/** yargs can list commands only in one table, so the first page of help is laid out here. */
function topHelp(): string {
  const width = Math.max(...wordsAfter("").map((word) => word.length));
  const sections = Object.entries(SECTIONS).map(([title, words]) =>
    [`${title}:`, ...words.map((word) => `  ${word.padEnd(width)}  ${summaryOf(word)}`)].join("\n"),
  );
  const options =
    "`git awbs COMMAND -h` explains a command. Each takes --json. `git awbs --version` shows the version.";
  return ["git awbs COMMAND", OVERVIEW, ...sections, options].join("\n\n");
}

/** As in Git, `-m"text"` is `-m text`. To yargs, each letter of the text would be a flag. */
function splitAttachedValues(command: Command, args: readonly string[]): string[] {
  const valued = syntaxOf(command).flags.filter(({ type }) => type !== "boolean");
  const labels = new Set(valued.map(({ label }) => label));
  const letters = new Set(valued.map(({ letter }) => letter));
  const words: string[] = [];
  const rest = args.values();
  for (const word of rest) {
    if (word === "--") return [...words, word, ...rest];
    const at =
      /^-[a-z]+/i
        .exec(word)?.[0]
        .split("")
        .findIndex((letter) => letters.has(letter)) ?? -1;
    if (at > 0 && at < word.length - 1) words.push(word.slice(0, at + 1), word.slice(at + 1));
    else words.push(word);
    // The next word is a value, whatever it looks like.
    const value = labels.has(word) || (at > 0 && at === word.length - 1) ? rest.next().value : undefined;
    if (value !== undefined) words.push(value);
  }
  return words;
}

/** The words to offer for completion. Before a free value there are none, so that the shell offers file names. */
async function completions(args: readonly string[]): Promise<readonly string[]> {
  const { name, rest } = splitName(args.slice(0, -1));
  const command = BY_NAME.get(name);
  const flag = command && syntaxOf(command).flags.find(({ label }) => label === rest.at(-1));
  if (flag && flag.type !== "boolean" && !flag.enum) return [];
  const words = await parserFor(name).getCompletion([...rest, args.at(-1)!]);
  // yargs offers a letter such as -m as `--m` too.
  return words.filter((word) => !/^--\w(:|$)/.test(word));
}

/** Either text to print, such as help, or a command to run. */
export async function parse(args: readonly string[]): Promise<Request> {
  if (args[0] === "--get-yargs-completions") return { text: (await completions(args.slice(1))).join("\n") };
  const asksForHelp = args.length === 0 || args[0] === "help";
  const { name, rest } = splitName(asksForHelp ? args.slice(1) : args);
  const parser = parserFor(name);
  const command = BY_NAME.get(name);
  const parsed = parser.parseSync(command ? splitAttachedValues(command, rest) : rest);
  if (asksForHelp || parsed.help) return { text: name ? await parserFor(name).getHelp() : topHelp() };
  const words = [...parsed._, ...((parsed["--"] as string[] | undefined) ?? [])].map(String);
  if (command) return { command, ...readArguments(command, parsed, words) };
  if (parsed.version) return { text: packageVersion() };
  const problem = words.length > 0 ? `"${words[0]}" is not a command` : "A command is missing";
  throw usageError(`${problem}. There are: ${wordsAfter(name).join(", ")}.`, name);
}
