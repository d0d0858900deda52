import { AwbsError } from "../base/errors.js";

export const unreadableOutput = (command: string): AwbsError =>
  new AwbsError(
    "E_GIT",
    `The output of git ${command} is not in Git's format.`,
    "Check that the `git` on PATH is Git itself, or a wrapper that prints nothing.",
  );
