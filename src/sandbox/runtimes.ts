// What a setup builds, and what a check finds, holds for one runtime: a native module of Node 20 does not load in Node 22.
// Cargo and Go notice a new compiler by themselves.
import { statSync } from "node:fs";
import { findProgram } from "../system/programs.js";
import { existing } from "./existing.js";

const RUNTIMES = ["node", "bun", "deno", "python3", "ruby", "php", "java"];
/** These choose a version without changing which file is on PATH. */
const SELECTORS = ["PYENV_VERSION", "RBENV_VERSION", "JAVA_HOME"];

/** Tells versions apart by their files, since starting each runtime would slow every run. */
export function runtimesOf(env: NodeJS.ProcessEnv): string {
  const files = RUNTIMES.flatMap((name) => existing(findProgram(env, name)));
  return JSON.stringify([
    ...files.map((file) => `${file} ${statSync(file).size}`),
    ...SELECTORS.map((name) => env[name] ?? null),
  ]);
}
