import { command } from "../command.js";
import { landingLines } from "../render.js";
import { hint } from "../text.js";

const commit = command({
  name: "commit",
  method: "commit",
  details: "It is `git commit` for the protected branch. Your pre-commit and commit-msg hooks run first.",
  letters: { all: "a" },
  examples: [
    ['commit -m "Fix a typo"', "Land what `git add` has staged"],
    ['commit -a -m "Fix a typo"', "Land every change to a tracked file"],
  ],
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
  method: "adopt",
  details:
    "If it continues the trusted commit, it becomes that. Otherwise, or with -m, it is the second parent of a signed merge. Its history and its authors are kept.",
  positionals: { revision: "REV" },
  examples: [
    ["adopt feature", "Land a branch"],
    ["adopt main", "Accept a commit that got onto the protected branch past the hooks"],
  ],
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
  method: "revert",
  details: "It is refused if any of the files has changed since.",
  positionals: { changesetId: "CHANGESET" },
  examples: [
    ["revert 9c1e", "Undo the changeset whose id starts with 9c1e"],
    ["revert HEAD", "Undo the changeset that made this commit"],
  ],
  render: landingLines,
});

const restore = command({
  name: "restore",
  method: "restore",
  details:
    "A directory also loses the files that it has gained since. If the path had another name at that commit, its content comes back under today's name.",
  positionals: { path: "PATH" },
  examples: [["restore book/03.md --to HEAD~4", "Bring back the chapter as it was four commits ago"]],
  render: (result) => [
    ...landingLines(result),
    result.changes.length === 0 && "The trusted commit already has that version.",
  ],
});

export const commands = [commit, adopt, revert, restore];
