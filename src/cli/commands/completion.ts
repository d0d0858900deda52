import { readFileSync } from "node:fs";
import { checkInput } from "../../format/validate.js";
import { packagePath } from "../../system/package.js";
import { ownCommand } from "../command.js";

const completion = ownCommand({
  name: "completion",
  summary: "Print a script that completes commands and options",
  options: "CompletionOptions",
  positionals: { shell: "SHELL" },
  examples: [
    ["completion bash >> ~/.bashrc", "Complete `git awbs` and `git-awbs` in Bash"],
    ["completion zsh >> ~/.zshrc", "The same in Zsh"],
  ],
  async run(_, options) {
    const { shell = "bash" } = checkInput("CompletionOptions", options, "Name bash or zsh.");
    return { script: readFileSync(packagePath(`templates/completion/git-awbs.${shell}`), "utf8") };
  },
  render: ({ script }) => script.trimEnd().split("\n"),
});

export const commands = [completion];
