import { resolve } from "node:path";
import { inspect } from "node:util";
import { AwbsError, toAwbsError } from "../base/errors.js";
import { openDatabase, type Database } from "../database/database.js";
import type { ErrorReport } from "../format/types.js";
import type { Invocation } from "./command.js";
import { parse } from "./parse.js";
import { readSecretInput } from "./secrets.js";
import { Terminal } from "./terminal.js";
import { dim, hint, red, yellow } from "./text.js";

/** Runs one command line and sets the exit status. */
export async function main(args: readonly string[], { directoryIsGone = false } = {}): Promise<void> {
  const terminal: Terminal = new Terminal((error) => fail(terminal, error, false));
  const json = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json");
  const opened: Database[] = [];
  let controllerToken: string | undefined;
  const open: Invocation["open"] = async (options) => {
    const fromEnv = (name: string): string | undefined => process.env[name] && resolve(process.env[name]);
    const db = await openDatabase(".", {
      gitDir: fromEnv("GIT_DIR"),
      workTree: fromEnv("GIT_WORK_TREE"),
      onProgress: terminal.onProgress,
      controllerToken,
      ...options,
    });
    opened.push(db);
    return db;
  };
  try {
    const request = await parse(args);
    if ("text" in request)
      return json
        ? terminal.printJson({ ok: true, text: request.text })
        : terminal.print(request.text.split("\n"));
    if (directoryIsGone)
      throw new AwbsError(
        "E_IO",
        "The current directory has been deleted.",
        "Change to one that exists, then run the command again.",
      );
    const { command, options, flags } = request;
    if (flags.controlTokenStdin) controllerToken = await readSecretInput("Controller token");
    terminal.startProgress(command.summary);
    const result = await command.run({ open, terminal, json, flags }, options);
    if (!result) return;
    const failure = command.failure?.(result) || undefined;
    if (json) terminal.printJson({ ok: !failure, ...(failure && { error: failure }), ...result });
    else {
      terminal.print(command.render(result, options));
      for (const warning of "warnings" in result ? (result.warnings as ErrorReport[]) : []) {
        const [first = "", ...more] = warning.message.split("\n");
        terminal.print([[yellow("warning: "), first], ...more, hint(warning.hint)], process.stderr);
      }
    }
    if (failure) fail(terminal, failure, json);
  } catch (thrown) {
    const error = toAwbsError(thrown);
    if (json) terminal.printJson({ ...error.details, ok: false, error });
    fail(terminal, error, json);
  } finally {
    terminal.stopProgress();
    await Promise.all(opened.map((db) => db.close()));
  }
}

function fail(terminal: Terminal, error: AwbsError, json: boolean): void {
  process.exitCode ??= error.code === "E_USAGE" ? 2 : 1;
  const [first = "", ...more] = error.message.split("\n");
  if (!json)
    terminal.print(
      [[red("error: "), first, dim(` [${error.code}]`)], ...more, hint(error.hint)],
      process.stderr,
    );
  if (process.env.AWBS_DEBUG) terminal.print(inspect(error).split("\n"), process.stderr);
}
