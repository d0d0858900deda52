import assert from "node:assert/strict";
import { sandboxTest } from "../support/running.js";

sandboxTest("a cached view follows an edit to the system's attributes file", async (world) => {
  // A view of this size is mounted from the cache.
  const files = Array.from({ length: 1000 }, (_, at) => [`src/${at}.txt`, "one\n"]);
  const repo = await world.database(Object.fromEntries(files));
  // The edit is seen only in this mount namespace.
  const script = `etc=$(dirname "$(GIT_EDITOR=echo git config --system --edit)")
    mkdir ../etc; touch ../etc/gitattributes
    mount -t overlay -o "lowerdir=$PWD/../etc:$etc" overlay "$etc"
    mount --bind ../etc/gitattributes "$etc/gitattributes"
    for eol in lf crlf; do
      echo "*.txt text eol=$eol" >"$etc/gitattributes"
      git awbs run --read src -- cat src/1.txt
    done`;
  const { stdout, stderr } = repo.run("unshare", ["-Urm", "sh", "-ec", `${script}; echo end`]);
  assert.equal(stdout, "one\none\r\nend\n", stderr);
});
