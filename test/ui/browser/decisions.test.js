// What the page says of a changeset is so, and what it signs is what it showed.
import assert from "node:assert/strict";
import { numbered, pageTest, propose } from "./browser.js";

pageTest("keys act on the changeset on screen, and a lost response lands once", async (world, open) => {
  const repo = await world.database();
  await propose(repo, "First", { "src/a.txt": "first\n" });
  const second = await propose(repo, "Second", { "src/b.txt": "second\n" });
  const { page, see, press, confirm, assertAccessible } = await open(repo);
  await see("first", "#diff");
  await page.evaluate(() => Object.assign(globalThis.network, { delayMs: 200, lose: ["watch", "apply"] }));
  await press("n", "a", "a");
  await see(second.changesetId.slice(0, 12), "dialog h2");
  await see("1 change would land on main", "dialog");
  await assertAccessible();
  // The agent goes on working while the reviewer decides.
  await repo.db.collect({
    workspace: second.workspace.write({ "src/b.txt": "unseen\n" }).dir,
    message: "Later",
  });
  await see("Its view has a newer changeset", "dialog");
  await confirm();
  await see("Landed 1 change", ".banners");
  assert.deepEqual([repo.read("src/a.txt"), repo.read("src/b.txt")], ["a\n", "second\n"]);
  assert.equal(repo.git("log", "-1", "--format=%s"), "Second");
});

pageTest("the landing state follows other landings and the policy", async (world, open) => {
  const repo = await world.database({ "src/a": numbered(20), "docs/b": "b\n" });
  await propose(repo, "Mergeable", { "src/a": numbered(20, { 1: "first" }) });
  await propose(repo, "Clashing", { "src/a": numbered(20, { 20: "mine" }) });
  await propose(repo, "Strict", { "docs/b": "strict\n" });
  await propose(repo, "Partly", { "docs/b": "partly\n", "src/c": "c\n" }, { mode: "review" });
  const { page, see, press, click, confirm } = await open(repo);
  await see("1 change would land on main", "#standing");
  await repo.land({ "src/a": numbered(20, { 20: "theirs" }) });
  await repo.db.setPolicy({ readOnly: ["/docs/"] });
  await see("merged with what has landed", "#standing");
  await click("Merged result", "link");
  await click(/Show \d+ unchanged/);
  await see("theirs", ".diff-code-normal");
  await click("Apply with merge");
  await confirm();
  await see("Landed as commit", "#standing");
  assert.equal(repo.read("src/a"), numbered(20, { 1: "first", 20: "theirs" }));

  await click("Clashing", "link");
  await see(/src\/a.*Nothing would land/, "#standing");
  assert.ok(await page.locator("#apply").isDisabled());
  await see("git awbs view refresh", "#standing .command");
  await press("n");
  await see("would not land: read-only", ".file-heading");
  await see("blocked", ".title");
  await press("n");
  await see("1 change would land on main, and 1 would not", "#standing");
  await click("Approve");
  await see(/Would not land.*docs\/b: read-only/, "dialog");
  await confirm();
  await see(/Not landed:\s*docs\/b/, ".banners");
  assert.deepEqual([repo.read("src/c"), repo.read("docs/b")], ["c\n", "b\n"]);
});

pageTest("a decision made elsewhere is not reported as yours", async (world, open) => {
  const repo = await world.database();
  const landed = await propose(repo, "Landed elsewhere", { "src/a.txt": "1\n" });
  const rejected = await propose(repo, "Rejected elsewhere", { "src/b.txt": "2\n" });
  const { page, see, seeNo, press, click } = await open(repo);
  await see("would land", "#standing");
  await press("a");
  await see("Would land", "dialog");
  repo.ok("apply", landed.changesetId);
  await see("Already landed", "dialog");
  assert.ok(await page.locator("dialog .primary").isDisabled());
  await press("Escape");

  await click("Rejected elsewhere", "link");
  await see("Rejected elsewhere", "h1");
  await press("r");
  await page.keyboard.type("My own words");
  await see("can then never land", "dialog");
  // The page has not heard of the other decision when it sends its own.
  await page.evaluate(() => (globalThis.network.delayMs = 3000));
  repo.ok("changeset", "reject", rejected.changesetId, "--reason", "Their reason.\n\nIts third line.");
  await press("Control+Enter");
  await page.evaluate(() => (globalThis.network.delayMs = 0));
  await see(/Already rejected by someone else.*Its third line/s, "dialog");
  assert.equal(await page.getByLabel("Reason").inputValue(), "My own words");
  await seeNo("Rejected changeset", ".banners");
  await press("Escape");
  await see(/Their reason.*Its third line/s, "#standing");
  repo.ok("view", "revoke", rejected.viewId);
  repo.ok("view", "prune");
  await see("The content was pruned");
  await press("5");
  await see("Its third line", ".timeline");
});
