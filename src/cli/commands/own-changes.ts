import { command } from "../command.js";
import { landingLines } from "../render.js";
import { hint } from "../text.js";

const commit = command({
  name: "commit",
  summary: "Land what you have staged",
  details: "It is `git commit` for the protected branch. Your pre-commit and commit-msg hooks run first.",
  options: "CommitOptions",
  letters: { all: "a" },
  examples: [
    ['commit -m "Fix a typo"', "Land what `git add` has staged"],
    ['commit -a -m "Fix a typo"', "Land every change to a tracked file"],
  ],
  run: async ({ open }, options) => (await open()).commit(options),
  render: (result, { all }) => [
    ...(result.hookOutput ? result.hookOutput.trimEnd().replaceAll("\t", "    ").split("\n") : []),
    ...landingLines(result),
    result.changes.length === 0 && hint(`Stage your changes with \`git add\`${all ? "" : ", or use -a"}.`),
    result.stillStaged &&
      result.commit !== null &&
      hint("This is not the protected branch, so it did not move, and the changes are still staged here."),
  ],
});

const adopt = command({
  name: "adopt",
  summary: "Land a branch, or a commit from outside the chain",
  details: "It becomes the second parent of a signed commit, so its history and its authors are kept.",
  options: "AdoptOptions",
  positionals: { revision: "REV" },
  examples: [
    ["adopt feature", "Land a branch"],
    ["adopt main", "Accept a commit that got onto the protected branch past the hooks"],
  ],
  run: async ({ open }, options) => (await open()).adopt(options),
  render: (result) => [
    ...landingLines(result),
    result.changes.length === 0 &&
      (result.commit
        ? "It changes no file that had not landed, so only its history was added."
        : "The trusted commit already has its changes."),
  ],
});

const revert = command({
  name: "revert",
  summary: "Land the inverse of a changeset",
  details: "It is refused if any of the files has changed since.",
  options: "RevertOptions",
  positionals: { changesetId: "CHANGESET" },
  examples: [
    ["revert 9c1e", "Undo the changeset whose id starts with 9c1e"],
    ["revert HEAD", "Undo the changeset that made this commit"],
  ],
  run: async ({ open }, options) => (await open()).revert(options),
  render: landingLines,
});

export const commands = [commit, adopt, revert];
