import { delimiter } from "node:path";
import { searchPath } from "./toolchains.js";

/** Files and directories that the command must be able to read for the variable to be of use. */
const PATH_VARIABLES =
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(CURL|REQUESTS)_CA_BUNDLE|JAVA_HOME|GOROOT|(RUSTUP|COREPACK|PNPM)_HOME|UV_PYTHON_INSTALL_DIR|TERMINFO)$/;
const PLAIN_VARIABLES =
  /^(USER|LOGNAME|SHELL|TERM|COLORTERM|TERM_PROGRAM|NO_COLOR|FORCE_COLOR|COLUMNS|LINES|LANG|LANGUAGE|LC_[A-Z]+|TZ|CI|(PYENV|RBENV)_(ROOT|VERSION)|VIRTUAL_ENV|RUSTUP_TOOLCHAIN|(MISE|ASDF)_DATA_DIR|VOLTA_HOME)$/;
const PROXY_VARIABLES = /^(https?|all|no)_proxy$/i;

/** A proxy's address is passed on unless it holds a password. */
export const isAllowed = (name: string, value = ""): boolean =>
  PLAIN_VARIABLES.test(name) ||
  PATH_VARIABLES.test(name) ||
  (PROXY_VARIABLES.test(name) && !value.includes("@"));

/** The variables that `--env` names: NAME, PREFIX* or NAME=VALUE. */
export function chosenVariables(host: NodeJS.ProcessEnv, choices: readonly string[]): NodeJS.ProcessEnv {
  const entries = choices.flatMap((choice): [string, string | undefined][] => {
    const equals = choice.indexOf("=");
    if (equals > 0) return [[choice.slice(0, equals), choice.slice(equals + 1)]];
    return Object.entries(host).filter(([name]) =>
      choice.endsWith("*") ? name.startsWith(choice.slice(0, -1)) : name === choice,
    );
  });
  return Object.fromEntries(entries);
}

export function allowedVariables(host: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const allowed = Object.entries(host).filter(([name, value]) => isAllowed(name, value));
  return { ...Object.fromEntries(allowed), PATH: searchPath(host).join(delimiter) };
}

export const pathsNamedIn = (env: NodeJS.ProcessEnv): string[] =>
  Object.entries(env).flatMap(([name, value]) => (PATH_VARIABLES.test(name) && value) || []);
