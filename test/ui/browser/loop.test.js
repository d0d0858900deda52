// The whole loop: a run, its requests, comments, checks, and several landings at once.
import assert from "node:assert/strict";
import { addCheck } from "../../support/checks.js";
import { printed } from "../../support/running.js";
import { pageTest, propose } from "./browser.js";

pageTest("a run is followed, granted more, and seen to die", async (world, open) => {
  const repo = await world.database();
  const script = `echo mine > src/a.txt; git awbs view request --write docs --reason "For the guide"
    printf '\\033[31mstarted\\033[0m\\n'; for n in $(seq 900); do echo tick $n; sleep 0.3; done`;
  const run = repo.start("git-awbs", [
    "run",
    "--write",
    "src",
    "--label",
    "fixer",
    "--publish",
    "8080",
    "--",
    "sh",
    "-c",
    script,
  ]);
  await printed(run, "started");
  const { page, see, seeNo, press, click, confirm, assertAccessible } = await open(repo);
  await press("2");
  await see(/fixer.*going.*Port 8080 is published at 127.0.0.1:\d+.*1 change so far/, ".card");
  await see(/^started\ntick 1$/m, ".output");
  const ticks = (await page.locator(".output").innerText()).match(/tick/g).length;
  await see(`tick ${ticks + 2}`, ".output");
  await see(/asks to write.*docs.*For the guide/, ".card");
  await assertAccessible();
  await click("Grant…");
  await confirm();
  await see("Granted", ".banners");
  await see(/writes.*docs/, ".facts");
  await seeNo("asks to write");
  process.kill(-run.pid, "SIGKILL");
  await see(/fixer.*died.*git awbs run --resume/s, ".card");
});

pageTest(
  "a comment on a line reaches the agent through the command that the page gives",
  async (world, open) => {
    const repo = await world.database();
    await addCheck(repo, "! grep -rn BAD src");
    const script =
      'if [ -n "$AWBS_FEEDBACK" ]; then cp "$AWBS_FEEDBACK" src/heard; else printf "a\\nBAD\\n" > src/a.txt; fi';
    repo.ok("run", "--write", "src", "-m", "First try", "--", "sh", "-c", script);
    const { page, see, press, click, confirm, assertAccessible } = await open(repo);
    await see("BAD", ".diff-code-insert");
    await press("c");
    await page.keyboard.type("Say it another way");
    await confirm();
    await see("Say it another way", ".diff-widget");
    await page.locator(".diff-gutter-normal").last().click();
    await page.keyboard.type("Keep this");
    await confirm();
    await see("Keep this", ".diff-widget");
    await click(/^Checks/, "link");
    await see("not run on this result");
    await click("Run the checks");
    await see("src/a.txt:2:BAD", ".output");
    await see(/The check "build" failed/, "#standing");
    await assertAccessible();
    await click("Feedback (2)", "link");
    await see("git awbs run --resume", ".padded .command");
    const resumed = repo.run("sh", ["-c", await page.locator(".padded .command").innerText()]);
    assert.equal(resumed.status, 0, resumed.stderr);
    await see("superseded", ".title");
    await click("Compare", "link");
    await see(/src\/a.txt.*2.*Say it another way/s, "#diff");
    await assertAccessible();
  },
);

pageTest("a merged result whose check has failed is not said to land", async (world, open) => {
  const repo = await world.database();
  await addCheck(repo, "! grep -rn BAD src");
  const first = await propose(repo, "First", { "src/a.txt": "good\n" }, { isolation: "scope" });
  await propose(repo, "Broken", { "src/b.txt": "BAD\n" }, { isolation: "scope" });
  repo.ok("apply", first.changesetId);
  const { see, click } = await open(repo);
  await see("1 change would land on main, merged", "#standing");
  await click(/^Checks/, "link");
  await click("Run the checks");
  await see(/Nothing lands while the check "build" fails.*git awbs check run \w+ --merge/s, "#standing");
  await see("blocked", ".title");
});

pageTest("several changesets are decided at once, through the queue", async (world, open) => {
  const repo = await world.database();
  await addCheck(repo, "sleep 2; ! grep -rn BAD src");
  await propose(repo, "Good", { "src/a.txt": "good\n" });
  await propose(repo, "Broken", { "src/b.txt": "BAD\n" });
  await propose(repo, "On a branch", { "lib/c.txt": "side\n" }, { branch: "side" });
  await propose(repo, "Unwanted", { "README.md": "no\n" });
  const { see, press, confirm, page, assertAccessible } = await open(repo);
  await see("Good", "h1");
  await press("x", "n", "x", "n", "x");
  await see("1 change would land on side", "#standing");
  await press("A");
  await confirm();
  await press("Escape");
  await see(/Running build/, ".queue");
  await see(/Landed 1 change.* on main.*The check "build" failed.*Landed 1 change.* on side/s, ".banners");
  assert.deepEqual([repo.read("src/a.txt"), repo.read("src/b.txt")], ["good\n", "b\n"]);
  assert.equal(repo.git("show", "side:lib/c.txt"), "side");
  await see(/^Pending(?!.*(Good|On a branch))/, ".pending");
  await assertAccessible();
  await press("n", "x", "n", "x", "R");
  await page.keyboard.type("Not now");
  await confirm();
  await see("Nothing is pending");
  await see("Rejected", ".banners");
  await page.getByRole("link", { name: "Ledger" }).first().click();
  await page.locator(".outcomes button").waitFor({ state: "detached" });
  const { entries } = await repo.db.log({ type: "reject" });
  assert.deepEqual(
    entries.map(({ reason }) => reason),
    ["Not now", "Not now"],
  );
});
