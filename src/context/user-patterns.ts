// From patterns as people type them to patterns that hold from the top. One that misses protects nothing.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { AwbsError } from "../base/errors.js";
import { printable, shellWord } from "../base/text.js";
import { escapePattern, tidyPattern, withoutBom } from "../scope/patterns.js";
import { realPath, upFrom } from "../system/files.js";
import type { Context } from "./context.js";

type Place = Pick<Context, "repo" | "workspace" | "prefix">;

export const repositoryPattern = (place: Place, typed: string): string =>
  tidyPattern(seenFromTop(place, withoutBom(typed)));

function seenFromTop({ repo, workspace, prefix }: Place, typed: string): string {
  const top = workspace ?? repo.workTree ?? repo.commonDir;
  const negation = typed.startsWith("!") ? "!" : "";
  const body = typed.slice(negation.length);
  const refuse = (problem: string, hint: string): AwbsError =>
    new AwbsError("E_USAGE", `The pattern "${printable(typed)}" ${problem}.`, hint);
  const word = (pattern: string): string => printable(shellWord(negation + pattern));
  const fromTop = (path: string): string => `${negation}/${/^\.?\/?$/.test(path) ? "*" : path}`;

  if (/^\.\.?(\/|$)/.test(body)) {
    const path = posix.join(escapePattern(prefix), body);
    if (!/^\.\.(\/|$)/.test(path)) return fromTop(path);
    throw refuse("lies outside the repository", "Give a pattern from the top, or start it with ./ here.");
  }
  const names = body.replace(/\/$/, "").split("/");
  if (body.startsWith("/")) {
    const onDisk = upFrom(body).find(
      (above) => above !== "/" && existsSync(above) && realPath(above) === top,
    );
    if (onDisk === undefined) return typed;
    const path = body.slice(onDisk.length).replace(/^\/+/, "");
    if (!existsSync(join(top, names[1]!))) return fromTop(path);
    throw refuse(
      "may start at the top of the repository or of the disk",
      `At the top of the repository, write ${word(`.${body}`)} or ${word(`./${path}`)}.`,
    );
  }
  if (prefix !== "" && names.length > 1 && existsSync(join(top, prefix, names[0]!))) {
    throw refuse(
      "may start here or at the top of the repository",
      `Write ${word(`./${body}`)} for here, or ${word(`/${body}`)} for the top.`,
    );
  }
  return typed;
}
