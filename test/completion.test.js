import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "./support/suite.js";

const GIT_COMPLETION = "/usr/share/bash-completion/completions/git";

test.needs(
  "Git's completion",
  existsSync(GIT_COMPLETION),
  "a word completed through Git ends in a space",
  (world) => {
    const script = `. ${GIT_COMPLETION}; eval "$(git awbs completion)"
    COMP_WORDS=(git awbs vi) COMP_CWORD=2; __git_wrap__git_main; printf '[%s]' "\${COMPREPLY[@]}"`;
    assert.equal(world.place().run("bash", ["-c", script]).stdout, "[view ]");
  },
);
